// Launches an op on tensors in host memory, and copies its results back.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/verify/prepared_op.h"

namespace wavecast::verify {

// Contiguous, in the format that the kernel takes.
struct HostTensor {
  std::string_view bytes;
  std::vector<int64_t> shape;
};

// On the CPU, a kernel can work on the caller's inputs, whatever their alignment, or on aligned
// copies as on a GPU.
enum class CpuMemory : uint8_t { copied, shared };

// Keeps its device buffers from one launch to the next. `op` has to outlive it.
class HostLauncher {
 public:
  explicit HostLauncher(const PreparedOp& op, CpuMemory memory = CpuMemory::copied)
      : op_(op),
        shares_memory_(memory == CpuMemory::shared && op.device.id.type == WAVECAST_DEVICE_CPU),
        buffers_(op.signature.inputs.size() + op.signature.outputs.size() + 1),
        results_(op.signature.outputs.size()) {}

  [[nodiscard]] std::vector<int64_t> output_shape(std::span<const HostTensor> inputs,
                                                  size_t index) const;

  // Returns result(0). Rows that the op skips, because of valid_rows, are zero.
  std::string_view launch(std::span<const HostTensor> inputs,
                          std::span<const wavecast_scalar> scalars);

  // For an op with one input, of `count` elements.
  std::string_view launch(std::string_view input, uint64_t count, uint64_t seed, uint64_t offset);

  // The bytes of an output, valid until the next launch.
  [[nodiscard]] std::string_view result(size_t index) const { return results_.at(index); }

 private:
  struct GrowingBuffer {
    std::optional<DeviceBuffer> memory;
    size_t size = 0;
  };
  DeviceBuffer& buffer(size_t index, size_t min_size);
  [[nodiscard]] std::vector<wavecast_tensor> describe(std::span<const HostTensor> inputs) const;

  const PreparedOp& op_;
  bool shares_memory_;
  std::vector<GrowingBuffer> buffers_;  // for the inputs, the outputs and the workspace
  std::vector<std::string> results_;
};

}  // namespace wavecast::verify
