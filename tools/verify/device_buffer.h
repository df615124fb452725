#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "runtime/device.h"

namespace wavecast::verify {

class DeviceBuffer {
 public:
  DeviceBuffer(runtime::Device& device, size_t size)
      : device_(device), data_(device.allocate(std::max<size_t>(size, 1))) {}
  DeviceBuffer(runtime::Device& device, std::string_view bytes)
      : DeviceBuffer(device, bytes.size()) {
    upload(bytes);
  }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() { device_.release(data_); }

  [[nodiscard]] char* data() const { return static_cast<char*>(data_); }
  void upload(std::string_view bytes) { device_.upload(data_, bytes.data(), bytes.size()); }
  // Fills `bytes`.
  void download(std::string& bytes) const { device_.download(bytes.data(), data_, bytes.size()); }

 private:
  runtime::Device& device_;
  void* data_;
};

}  // namespace wavecast::verify
