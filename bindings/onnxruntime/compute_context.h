// What a lowered subgraph runs on: its fused node's tensors, temporary memory and kernel launches.
#pragma once

#include <span>

#include "device.h"
#include "subgraph.h"

namespace wavecast::ort {

// A contiguous tensor in the device's memory. It does not own that memory.
struct DeviceTensor {
  const void* data;
  wavecast_format format;
  Shape shape;

  // The product of the sizes of axes [first, end).
  [[nodiscard]] int64_t count(size_t first = 0, size_t end = SIZE_MAX) const;
  // The index of an ONNX axis, which counts from the back if negative. Throws if out of range.
  [[nodiscard]] size_t axis(int64_t given) const;
  [[nodiscard]] DeviceTensor reshaped(Shape other) const {
    return {data, format, std::move(other)};
  }
  // Reshaped to three axes: the product of those before `first`, of [first, end), and of the rest.
  [[nodiscard]] DeviceTensor collapsed_around(size_t first, size_t end) const {
    return reshaped({count(0, first), count(first, end), count(end)});
  }
};

// A subgraph's kernels, and the index in its fused node of each input and output, by name.
struct FusedNodeBinding {
  std::vector<Kernel> kernels;
  std::map<std::string, size_t> inputs;
  std::map<std::string, size_t> outputs;
};

// One call of a fused node's Compute. Its temporaries live until it is destroyed.
class ComputeContext {
 public:
  ComputeContext(SharedDevice& device, const FusedNodeBinding& binding, OrtKernelContext* context);
  ComputeContext(const ComputeContext&) = delete;
  ComputeContext& operator=(const ComputeContext&) = delete;
  ~ComputeContext();

  DeviceTensor input(const ValueInfo& value);
  // The node's inputs, up to the first that is left out.
  std::vector<DeviceTensor> inputs_of(const NodeInfo& node);
  // Whether the fused node has this output. It has none that the graph does not use.
  [[nodiscard]] bool is_used(const ValueInfo& output) const {
    return binding_.outputs.contains(output.name);
  }
  // Allocates an output of the fused node, or a temporary if the output is not used.
  DeviceTensor output(const ValueInfo& value, const Shape& shape);
  DeviceTensor temporary(wavecast_format format, const Shape& shape);
  // Copies an input of i64 to the host.
  std::vector<int64_t> integers(const ValueInfo& value);

  // `kernel` is an index into Lowered::specs.
  [[nodiscard]] Shape output_shape(size_t kernel, const std::vector<DeviceTensor>& inputs) const;
  void launch(size_t kernel, const std::vector<DeviceTensor>& inputs, const DeviceTensor& output,
              std::span<const wavecast_scalar> scalars = {});
  // Launches the kernel into a new temporary, and returns that.
  DeviceTensor apply(size_t kernel, const std::vector<DeviceTensor>& inputs,
                     std::span<const wavecast_scalar> scalars = {});

  // wavecast's parallel_for callback: runs a CPU kernel on the session's intra-op thread pool.
  static void parallel_for(void* user_data, size_t count, wavecast_task task, void* task_data);

 private:
  [[nodiscard]] wavecast_tensor tensor_of(const DeviceTensor& array) const;
  [[nodiscard]] std::vector<wavecast_tensor> tensors_of(
      const std::vector<DeviceTensor>& arrays) const;

  SharedDevice& device_;
  const FusedNodeBinding& binding_;
  Ort::KernelContext context_;
  void* stream_;
  std::vector<void*> temporaries_;
};

}  // namespace wavecast::ort
