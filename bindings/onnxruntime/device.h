#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "wavecast/wavecast.hpp"

namespace wavecast::ort {

// A device's memory and its one stream, for all sessions. With one stream, memory can be used again
// as soon as it is released, which a driver's own allocator would wait for. Thread-safe.
class Device {
 public:
  Device(const Context& context, wavecast_device id, std::string name)
      : context_(context.get()), id_(id), name_(std::move(name)) {}

  [[nodiscard]] wavecast_device id() const { return id_; }
  // "cpu", "hip:0" or "cuda:0"
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_gpu() const { return id_.type != WAVECAST_DEVICE_CPU; }
  // Its maker's on the PCI bus, or 0.
  [[nodiscard]] uint32_t vendor() const;

  void* stream();
  void synchronize(void* stream);
  // Either side may be the CPU. The copy is done on return.
  void copy(void* to, wavecast_device to_device, const void* from, wavecast_device from_device,
            size_t bytes, void* stream);

  void* allocate(size_t bytes);
  void release(void* memory);
  // Gives what is idle back to the driver.
  void trim();

 private:
  wavecast_context* context_;
  wavecast_device id_;
  std::string name_;
  std::mutex mutex_;
  void* stream_ = nullptr;
  std::map<void*, size_t> sizes_;
  std::map<size_t, std::vector<void*>> idle_;
};

}  // namespace wavecast::ort
