#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "wavecast/wavecast.hpp"

namespace wavecast::ort {

// A device's memory pool and its one stream, which all sessions share. Work on one stream runs in
// order, so a released block can be reused at once, whereas the driver's free would synchronise.
// Thread-safe.
class SharedDevice {
 public:
  SharedDevice(const Context& context, wavecast_device id, std::string name)
      : context_(context.get()), id_(id), name_(std::move(name)) {}

  [[nodiscard]] wavecast_device id() const { return id_; }
  // "cpu", "hip:0" or "cuda:0"
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_gpu() const { return id_.type != WAVECAST_DEVICE_CPU; }
  // The GPU's PCI vendor ID, or 0 for the CPU.
  [[nodiscard]] uint32_t vendor() const;

  // Created at its first use. Null on the CPU.
  void* stream();
  void synchronize(void* stream);
  // Either side may be the CPU. The copy is done on return.
  void copy(void* to, wavecast_device to_device, const void* from, wavecast_device from_device,
            size_t bytes, void* stream);

  void* allocate(size_t bytes);
  void release(void* memory);
  // Waits for the stream, and gives the pool's free blocks back to the driver.
  void trim();

 private:
  wavecast_context* context_;
  wavecast_device id_;
  std::string name_;
  std::mutex mutex_;
  void* stream_ = nullptr;
  std::map<void*, size_t> block_sizes_;               // of every block, in use or free
  std::map<size_t, std::vector<void*>> free_blocks_;  // by size
};

}  // namespace wavecast::ort
