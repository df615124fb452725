#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernel.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::verify {

// Contiguous, in the format that the kernel takes.
struct HostTensor {
  std::string_view bytes;
  std::vector<int64_t> shape;
};

// Runs a kernel with one output from and to host memory, through device buffers that it keeps.
class HostCall {
 public:
  explicit HostCall(runtime::Kernel& kernel)
      : kernel_(kernel), buffers_(kernel.signature().inputs.size() + 1) {}

  [[nodiscard]] std::vector<int64_t> output_shape(std::span<const HostTensor> inputs) const;

  // The result is valid until the next call.
  std::string_view operator()(std::span<const HostTensor> inputs,
                              std::span<const wavecast_scalar> scalars);

  // For a kernel with one input, of `count` elements.
  std::string_view operator()(std::string_view input, uint64_t count, uint64_t seed,
                              uint64_t offset);

 private:
  struct Buffer {
    std::optional<DeviceBuffer> memory;
    size_t size = 0;
  };
  DeviceBuffer& buffer(size_t index, size_t size);
  [[nodiscard]] std::vector<wavecast_tensor> describe(std::span<const HostTensor> inputs) const;

  runtime::Kernel& kernel_;
  std::vector<Buffer> buffers_;
  std::string result_;
};

}  // namespace wavecast::verify
