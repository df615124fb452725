#include "compute_context.h"

#include <fmt/format.h>

#include <array>

namespace wavecast::ort {
namespace {

// The context of this thread's latest launch, through which parallel_for reaches the thread pool.
thread_local const OrtKernelContext* launching_context = nullptr;

}  // namespace

int64_t DeviceTensor::count(size_t first, size_t end) const {
  int64_t product = 1;
  for (size_t i = first; i < std::min(end, shape.size()); ++i) product *= shape[i];
  return product;
}

size_t DeviceTensor::axis(int64_t given) const {
  const int64_t rank = std::ssize(shape);
  if (given < -rank || given >= rank) {
    refuse(fmt::format("a tensor of rank {} has no axis {}", rank, given));
  }
  return given < 0 ? given + rank : given;
}

ComputeContext::ComputeContext(SharedDevice& device, const FusedNodeBinding& binding,
                               OrtKernelContext* context)
    : device_(device),
      binding_(binding),
      context_(context),
      stream_(device.is_gpu() ? context_.GetGPUComputeStream() : nullptr) {
  if (stream_ == nullptr) stream_ = device.stream();
}

ComputeContext::~ComputeContext() {
  if (temporaries_.empty()) return;
  const Ort::Status ignored(guarded([&] {
    // The pool reuses a block at once, which is safe only on its own stream. This stream may
    // instead be that of another provider on the same GPU.
    if (stream_ != device_.stream()) device_.synchronize(stream_);
    for (void* memory : temporaries_) device_.release(memory);
  }));
}

DeviceTensor ComputeContext::input(const ValueInfo& value) {
  const Ort::ConstValue tensor = context_.GetInput(binding_.inputs.at(value.name));
  const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
  if (format_of_onnx(info.GetElementType()) != value.format) {
    refuse(fmt::format("'{}' is not {}", value.name, value.type()));
  }
  if (!device_.is_gpu() || !is_on_host(Ort::GetEpApi().Value_GetMemoryDevice(tensor))) {
    return {tensor.GetTensorRawData(), value.format, info.GetShape()};
  }
  // The MemcpyFromHost that ONNX Runtime inserts for a plugin leaves its result in host memory.
  DeviceTensor copy = temporary(value.format, info.GetShape());
  device_.copy(temporaries_.back(), device_.id(), tensor.GetTensorRawData(), kCpu,
               tensor.GetTensorSizeInBytes(), stream_);
  return copy;
}

std::vector<DeviceTensor> ComputeContext::inputs_of(const NodeInfo& node) {
  std::vector<DeviceTensor> inputs;
  for (size_t i = 0; node.has_input(i); ++i) inputs.push_back(input(node.inputs[i]));
  return inputs;
}

DeviceTensor ComputeContext::output(const ValueInfo& value, const Shape& shape) {
  if (!is_used(value)) return temporary(value.format, shape);
  Ort::UnownedValue tensor = context_.GetOutput(binding_.outputs.at(value.name), shape);
  if (format_of_onnx(tensor.GetTensorTypeAndShapeInfo().GetElementType()) != value.format) {
    refuse(fmt::format("'{}' is not {}", value.name, value.type()));
  }
  if (device_.is_gpu() && is_on_host(Ort::GetEpApi().Value_GetMemoryDevice(tensor))) {
    refuse(fmt::format("'{}' is not in the memory of {}", value.name, device_.name()));
  }
  return {tensor.GetTensorMutableRawData(), value.format, shape};
}

DeviceTensor ComputeContext::temporary(wavecast_format format, const Shape& shape) {
  DeviceTensor array{nullptr, format, shape};
  array.data = temporaries_.emplace_back(
      device_.allocate((array.count() * wavecast_format_bits(format) + 7) / 8));
  return array;
}

std::vector<int64_t> ComputeContext::integers(const ValueInfo& value) {
  const DeviceTensor array = input(value);
  std::vector<int64_t> result(array.count());
  device_.copy(result.data(), kCpu, array.data, device_.id(), result.size() * sizeof(int64_t),
               stream_);
  return result;
}

wavecast_tensor ComputeContext::tensor_of(const DeviceTensor& array) const {
  return {.data = const_cast<void*>(array.data),
          .device = device_.id(),
          .format = array.format,
          .ndim = static_cast<int32_t>(array.shape.size()),
          .shape = array.shape.data()};
}

std::vector<wavecast_tensor> ComputeContext::tensors_of(
    const std::vector<DeviceTensor>& arrays) const {
  std::vector<wavecast_tensor> tensors;
  tensors.reserve(arrays.size());
  for (const DeviceTensor& array : arrays) tensors.push_back(tensor_of(array));
  return tensors;
}

Shape ComputeContext::output_shape(size_t kernel, const std::vector<DeviceTensor>& inputs) const {
  std::array<int64_t, WAVECAST_MAX_NDIM> sizes{};
  int32_t rank = 0;
  throw_if_failed(wavecast_output_shape(binding_.kernels.at(kernel).get(),
                                        tensors_of(inputs).data(), inputs.size(), 0, sizes.data(),
                                        &rank));
  return {sizes.begin(), sizes.begin() + rank};
}

void ComputeContext::launch(size_t kernel, const std::vector<DeviceTensor>& inputs,
                            const DeviceTensor& output, std::span<const wavecast_scalar> scalars) {
  wavecast_kernel* handle = binding_.kernels.at(kernel).get();
  const std::vector<wavecast_tensor> in = tensors_of(inputs);
  const wavecast_tensor out = tensor_of(output);
  wavecast_launch_args args{.struct_size = sizeof(args),
                            .inputs = in.data(),
                            .input_count = in.size(),
                            .outputs = &out,
                            .output_count = 1,
                            .scalars = scalars.data(),
                            .scalar_count = scalars.size(),
                            .stream = stream_};
  throw_if_failed(wavecast_workspace_size(handle, in.data(), in.size(), &args.workspace_size));
  if (args.workspace_size > 0) {
    args.workspace = temporaries_.emplace_back(device_.allocate(args.workspace_size));
  }
  launching_context = context_.GetOrtKernelContext();
  throw_if_failed(wavecast_launch(handle, &args));
}

DeviceTensor ComputeContext::apply(size_t kernel, const std::vector<DeviceTensor>& inputs,
                                   std::span<const wavecast_scalar> scalars) {
  DeviceTensor result =
      temporary(binding_.kernels.at(kernel).output_format(), output_shape(kernel, inputs));
  launch(kernel, inputs, result, scalars);
  return result;
}

void ComputeContext::parallel_for(void* /*user_data*/, size_t count, wavecast_task task,
                                  void* task_data) {
  Ort::ThrowOnError(
      Ort::GetApi().KernelContext_ParallelFor(launching_context, task, count, 0, task_data));
}

}  // namespace wavecast::ort
