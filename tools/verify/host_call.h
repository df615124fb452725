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

// Runs a kernel from and to host memory, through device buffers that it keeps.
class HostCall {
 public:
  explicit HostCall(runtime::Kernel& kernel)
      : kernel_(kernel),
        buffers_(kernel.signature().inputs.size() + kernel.signature().outputs.size() + 1),
        results_(kernel.signature().outputs.size()) {}

  [[nodiscard]] std::vector<int64_t> output_shape(std::span<const HostTensor> inputs,
                                                  size_t index) const;

  // Gives the first result. All are valid until the next call. Rows that are skipped are zero.
  std::string_view operator()(std::span<const HostTensor> inputs,
                              std::span<const wavecast_scalar> scalars);

  // For a kernel with one input, of `count` elements.
  std::string_view operator()(std::string_view input, uint64_t count, uint64_t seed,
                              uint64_t offset);

  [[nodiscard]] std::string_view result(size_t index) const { return results_.at(index); }

 private:
  struct Buffer {
    std::optional<DeviceBuffer> memory;
    size_t size = 0;
  };
  DeviceBuffer& buffer(size_t index, size_t size);
  [[nodiscard]] std::vector<wavecast_tensor> describe(std::span<const HostTensor> inputs) const;

  runtime::Kernel& kernel_;
  std::vector<Buffer> buffers_;
  std::vector<std::string> results_;
};

}  // namespace wavecast::verify
