#include "tools/verify/device_cast.h"

#include <array>

#include "runtime/ops/cast.h"

namespace wavecast::verify {

namespace cast = runtime::cast;

void launch_cast(runtime::Kernel& kernel, const DeviceBuffer& input, const DeviceBuffer& output,
                 const CastCall& call) {
  const runtime::Spec& spec = kernel.spec();
  const auto tensor = [&](const DeviceBuffer& buffer, const Placement& placement, size_t format,
                          size_t packed) {
    return wavecast_tensor{
        .data = buffer.data() + placement.byte_offset,
        .device = kernel.device().id(),
        .format = runtime::to_c(spec.get<Dtype>(format)),
        .ndim = static_cast<int32_t>(call.shape.size()),
        .shape = call.shape.data(),
        .strides = placement.strides.empty() ? nullptr : placement.strides.data(),
        .offset = placement.offset,
        .flags = spec.get(packed, true) ? 0 : uint64_t{WAVECAST_TENSOR_UNPACKED}};
  };
  const wavecast_tensor x = tensor(input, call.input, cast::kFrom, cast::kFromPacked);
  const wavecast_tensor y = tensor(output, call.output, cast::kTo, cast::kToPacked);
  const std::array scalars{counter("seed", call.seed.value, call.seed.pointer),
                           counter("offset", call.offset.value, call.offset.pointer)};
  kernel.launch({.inputs = &x,
                 .input_count = 1,
                 .outputs = &y,
                 .output_count = 1,
                 .scalars = scalars.data(),
                 .scalar_count = scalars.size(),
                 .stream = call.stream});
}

}  // namespace wavecast::verify
