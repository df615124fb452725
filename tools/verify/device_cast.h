// Running a cast on a device, from and to host memory.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/context.h"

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

// Where a tensor's elements lie in a buffer.
struct Placement {
  std::vector<int64_t> strides;  // empty for contiguous
  int64_t offset = 0;            // in elements
  int64_t byte_offset = 0;
};

struct CastCall {
  std::vector<int64_t> shape;
  Placement input;
  Placement output;
  wavecast_counter seed;
  wavecast_counter offset;
  void* stream = nullptr;
};

void launch_cast(runtime::Kernel& kernel, const DeviceBuffer& input, const DeviceBuffer& output,
                 const CastCall& call);

// Casts contiguous pieces of up to `capacity` elements, through buffers that it keeps.
class PieceCaster {
 public:
  PieceCaster(runtime::Kernel& kernel, uint64_t capacity);

  // The result is valid until the next call.
  std::string_view operator()(std::string_view input, uint64_t count, uint64_t seed,
                              uint64_t offset);

 private:
  runtime::Kernel& kernel_;
  DeviceBuffer input_;
  DeviceBuffer output_;
  std::string result_;
};

}  // namespace wavecast::verify
