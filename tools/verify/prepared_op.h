// An op's kernel, prepared and launched through the public API. wavecast::Kernel takes lists that
// are fixed at compile time, whereas the tools learn how many tensors there are from the spec.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/spec/op.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::verify {

// Each variant is loaded by the first launch that needs it.
struct PreparedOp {
  // `spec` is normalised.
  PreparedOp(DeviceRef device, const runtime::Spec& spec) : PreparedOp(device, spec, spec.text()) {}
  // `text` is another spelling of `spec`, such as one that says "fp8".
  PreparedOp(DeviceRef device, const runtime::Spec& spec, const std::string& text);

  // A contiguous tensor in the parameter's format, with no data yet. It points into `shape`.
  [[nodiscard]] wavecast_tensor tensor_for(const runtime::TensorParameter& parameter,
                                           std::span<const int64_t> shape) const;

  [[nodiscard]] std::vector<int64_t> output_shape(std::span<const wavecast_tensor> inputs,
                                                  size_t index) const;
  [[nodiscard]] size_t workspace_size(std::span<const wavecast_tensor> inputs) const;

  // `tensors` are the inputs and then the outputs.
  void launch(std::span<const wavecast_tensor> tensors, std::span<const wavecast_scalar> scalars,
              void* stream = nullptr, Workspace workspace = {}) const;

  DeviceRef device;
  runtime::Spec spec;
  runtime::Signature signature;
  Kernel kernel;
};

}  // namespace wavecast::verify
