#include "tools/verify/host_call.h"

#include <algorithm>
#include <array>

#include "runtime/arguments.h"
#include "tools/verify/codes.h"
#include "wavecast/wavecast.hpp"

namespace wavecast::verify {
namespace {

wavecast_tensor tensor_for(const runtime::Port& port, const std::vector<int64_t>& shape,
                           wavecast_device device) {
  const bool unpacked = port.bits != runtime::format_of(port.dtype).bits;
  return {.device = device,
          .format = runtime::to_c(port.dtype),
          .ndim = static_cast<int32_t>(shape.size()),
          .shape = shape.data(),
          .flags = unpacked ? uint64_t{WAVECAST_TENSOR_UNPACKED} : 0};
}

}  // namespace

DeviceBuffer& HostCall::buffer(size_t index, size_t size) {
  Buffer& kept = buffers_.at(index);
  if (kept.memory && size <= kept.size) return *kept.memory;
  kept.size = size;
  return kept.memory.emplace(kernel_.device(), size);
}

std::vector<wavecast_tensor> HostCall::describe(std::span<const HostTensor> inputs) const {
  std::vector<wavecast_tensor> tensors;
  tensors.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    tensors.push_back(
        tensor_for(kernel_.signature().inputs.at(i), inputs[i].shape, kernel_.device().id()));
  }
  return tensors;
}

std::vector<int64_t> HostCall::output_shape(std::span<const HostTensor> inputs,
                                            size_t index) const {
  const runtime::Shape shape = kernel_.output_shape(describe(inputs).data(), inputs.size(), index);
  return {shape.span().begin(), shape.span().end()};
}

std::string_view HostCall::operator()(std::span<const HostTensor> inputs,
                                      std::span<const wavecast_scalar> scalars) {
  std::vector<wavecast_tensor> tensors = describe(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    DeviceBuffer& memory = buffer(i, inputs[i].bytes.size());
    if (!inputs[i].bytes.empty()) memory.upload(inputs[i].bytes);
    tensors[i].data = memory.data();
  }
  const std::vector<runtime::Port>& ports = kernel_.signature().outputs;
  std::vector<std::vector<int64_t>> shapes(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    shapes[i] = output_shape(inputs, i);
    wavecast_tensor& output =
        tensors.emplace_back(tensor_for(ports[i], shapes[i], kernel_.device().id()));
    results_[i].resize(bytes_for(runtime::shape_only(output, ports[i]).count(), ports[i].bits));
    DeviceBuffer& memory = buffer(inputs.size() + i, results_[i].size());
    output.data = memory.data();
    if (kernel_.spec().op().is_elementwise() || results_[i].empty()) continue;
    std::ranges::fill(results_[i], 0);
    memory.upload(results_[i]);
  }
  const size_t workspace = kernel_.workspace_size(tensors.data(), inputs.size());
  kernel_.launch({.inputs = tensors.data(),
                  .input_count = inputs.size(),
                  .outputs = &tensors[inputs.size()],
                  .output_count = ports.size(),
                  .scalars = scalars.data(),
                  .scalar_count = scalars.size(),
                  .workspace = workspace > 0 ? buffer(tensors.size(), workspace).data() : nullptr,
                  .workspace_size = workspace});
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!results_[i].empty()) buffer(inputs.size() + i, 0).download(results_[i]);
  }
  return results_[0];
}

std::string_view HostCall::operator()(std::string_view input, uint64_t count, uint64_t seed,
                                      uint64_t offset) {
  return (*this)(std::array{HostTensor{input, {static_cast<int64_t>(count)}}},
                 std::array{counter("seed", seed), counter("offset", offset)});
}

}  // namespace wavecast::verify
