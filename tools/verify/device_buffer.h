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
  void upload(std::string_view bytes) {
    copy(runtime::Direction::up, data_, bytes.data(), bytes.size());
  }
  // Fills `bytes`.
  void download(std::string& bytes) const {
    copy(runtime::Direction::down, bytes.data(), data_, bytes.size());
  }

 private:
  // After the work on the default stream.
  void copy(runtime::Direction direction, void* to, const void* from, size_t size) const {
    if (size > 0) device_.copy(direction, to, from, size, nullptr);
    device_.synchronize(nullptr);
  }

  runtime::Device& device_;
  void* data_;
};

}  // namespace wavecast::verify
