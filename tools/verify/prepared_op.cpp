#include "tools/verify/prepared_op.h"

namespace wavecast::verify {

PreparedOp::PreparedOp(DeviceRef device, const runtime::Spec& spec, const std::string& text)
    : device(device),
      spec(spec),
      signature(spec.op().signature(spec)),
      kernel(device.context.prepare_lazy(text, device.id)) {}

wavecast_tensor PreparedOp::tensor_for(const runtime::TensorParameter& parameter,
                                       std::span<const int64_t> shape) const {
  const bool is_unpacked = parameter.bits != runtime::format_of(parameter.dtype).bits;
  return {.device = device.id,
          .format = runtime::to_c(parameter.dtype),
          .ndim = static_cast<int32_t>(shape.size()),
          .shape = shape.data(),
          .flags = is_unpacked ? uint64_t{WAVECAST_TENSOR_UNPACKED} : 0};
}

std::vector<int64_t> PreparedOp::output_shape(std::span<const wavecast_tensor> inputs,
                                              size_t index) const {
  std::vector<int64_t> shape(WAVECAST_MAX_NDIM);
  int32_t ndim = 0;
  throw_if_failed(wavecast_output_shape(kernel.get(), inputs.data(), inputs.size(), index,
                                        shape.data(), &ndim));
  shape.resize(ndim);
  return shape;
}

size_t PreparedOp::workspace_size(std::span<const wavecast_tensor> inputs) const {
  size_t bytes = 0;
  throw_if_failed(wavecast_workspace_size(kernel.get(), inputs.data(), inputs.size(), &bytes));
  return bytes;
}

void PreparedOp::launch(std::span<const wavecast_tensor> tensors,
                        std::span<const wavecast_scalar> scalars, void* stream,
                        Workspace workspace) const {
  const std::span outputs = tensors.subspan(signature.inputs.size());
  const wavecast_launch_args args{.struct_size = sizeof(args),
                                  .inputs = tensors.data(),
                                  .input_count = signature.inputs.size(),
                                  .outputs = outputs.data(),
                                  .output_count = outputs.size(),
                                  .scalars = scalars.data(),
                                  .scalar_count = scalars.size(),
                                  .stream = stream,
                                  .workspace = workspace.data,
                                  .workspace_size = workspace.size};
  throw_if_failed(wavecast_launch(kernel.get(), &args));
}

}  // namespace wavecast::verify
