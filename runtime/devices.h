#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/fork.h"
#include "runtime/device.h"
#include "runtime/gpu_driver.h"
#include "runtime/settings.h"

namespace wavecast::runtime {

// A context's drivers and devices, each opened at its first use. Thread-safe.
class Devices {
 public:
  explicit Devices(const Settings& settings) : settings_(settings) {}

  // Throws UNAVAILABLE if it has no library or no device.
  const GpuDriver& driver(int32_t device_type);

  Device& get(wavecast_device id);

  // `name` is "cpu", "hip:N", "cuda:N" or a target. An empty one finds the first GPU, or else the
  // CPU.
  Device& find(std::string_view name);

  // "cpu" is this context's ISA level, and a device's name its target. Other names need no device.
  jit::Destination destination(std::string_view name);

 private:
  // Adds the reason for each driver or device that cannot be used to `problems`.
  std::vector<Device*> gpus(int32_t device_type, std::vector<std::string>& problems);
  Device& first_gpu_or_cpu();
  // Null if the name is a target's and not a device's.
  Device* find_by_name(std::string_view name);
  Device& find_by_target(const jit::Target& target);
  [[nodiscard]] jit::Target parse_target(std::string_view name) const;

  const Settings& settings_;
  cache::ForkSafe<std::recursive_mutex> mutex_;
  std::map<int32_t, std::unique_ptr<GpuDriver>> drivers_;
  std::map<std::pair<int32_t, int32_t>, std::unique_ptr<Device>> devices_;
};

}  // namespace wavecast::runtime
