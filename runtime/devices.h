#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fork.h"
#include "runtime/device/device.h"
#include "runtime/device/gpu_driver.h"
#include "runtime/settings.h"

namespace wavecast::runtime {

// A context's drivers and devices, each opened at its first use. Thread-safe.
class Devices {
 public:
  explicit Devices(const ContextSettings& settings) : settings_(settings) {}

  // Throws UNAVAILABLE if the driver's library is missing, or finds no GPU.
  const GpuDriver& driver(int32_t device_type);

  Device& get(wavecast_device id);

  // `name` is "cpu", "hip:N", "cuda:N" or a target. An empty name finds the first GPU, or else the
  // CPU.
  Device& find(std::string_view name);

  // What to compile for. "cpu" means this context's ISA level, and a device's name such as "hip:0"
  // means that device's target. A target's name needs no device to be present.
  jit::Destination destination(std::string_view name);

 private:
  // Returns the usable GPUs, and adds to `problems` why the driver or any other GPU is unusable.
  std::vector<Device*> gpus(int32_t device_type, std::vector<std::string>& problems);
  Device& first_gpu_or_cpu();
  // Returns null if `name` is not a GPU's name such as "hip:0", and is not empty.
  Device* find_by_name(std::string_view name);
  Device& find_by_target(const jit::Target& target);
  [[nodiscard]] jit::Target parse_target(std::string_view name) const;

  const ContextSettings& settings_;
  ForkSafe<std::recursive_mutex> mutex_;
  std::map<int32_t, std::unique_ptr<GpuDriver>> drivers_;
  std::map<std::pair<int32_t, int32_t>, std::unique_ptr<Device>> devices_;
};

}  // namespace wavecast::runtime
