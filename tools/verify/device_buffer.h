// Device memory, through the public API.
#pragma once

#include <string>
#include <string_view>

#include "wavecast/wavecast.hpp"

namespace wavecast::verify {

// A device, and the context that it is used through.
struct DeviceRef {
  const Context& context;
  wavecast_device id;
};

// Each copy runs on the default stream, after the work that is queued there, and is waited for.
class DeviceBuffer {
 public:
  DeviceBuffer(DeviceRef device, size_t size) : device_(device) {
    throw_if_failed(wavecast_device_allocate(device.context.get(), device.id, size, &data_));
  }
  DeviceBuffer(DeviceRef device, std::string_view bytes) : DeviceBuffer(device, bytes.size()) {
    upload(bytes);
  }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() { wavecast_device_release(device_.context.get(), device_.id, data_); }

  [[nodiscard]] char* data() const { return static_cast<char*>(data_); }
  void upload(std::string_view bytes) { copy(data_, device_.id, bytes.data(), kCpu, bytes.size()); }
  // Reads as many bytes as `bytes` holds.
  void download(std::string& bytes) const {
    copy(bytes.data(), kCpu, data_, device_.id, bytes.size());
  }

 private:
  void copy(void* to, wavecast_device to_device, const void* from, wavecast_device from_device,
            size_t size) const {
    wavecast_context* const context = device_.context.get();
    throw_if_failed(wavecast_copy(context, to, to_device, from, from_device, size, nullptr));
    throw_if_failed(wavecast_stream_synchronize(context, device_.id, nullptr));
  }

  DeviceRef device_;
  void* data_ = nullptr;
};

}  // namespace wavecast::verify
