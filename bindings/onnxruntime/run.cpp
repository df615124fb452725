#include "run.h"

#include <fmt/format.h>

#include <array>

namespace wavecast::ort {
namespace {

thread_local const OrtKernelContext* launching = nullptr;

}  // namespace

int64_t Array::count(size_t first, size_t end) const {
  int64_t product = 1;
  for (size_t i = first; i < std::min(end, shape.size()); ++i) product *= shape[i];
  return product;
}

size_t Array::axis(int64_t given) const {
  const int64_t rank = std::ssize(shape);
  if (given < -rank || given >= rank) {
    refuse(fmt::format("a tensor of rank {} has no axis {}", rank, given));
  }
  return given < 0 ? given + rank : given;
}

Run::Run(Device& device, const Binding& binding, OrtKernelContext* context)
    : device_(device),
      binding_(binding),
      context_(context),
      stream_(device.is_gpu() ? context_.GetGPUComputeStream() : nullptr) {
  if (stream_ == nullptr) stream_ = device.stream();
}

Run::~Run() {
  if (temporaries_.empty()) return;
  const Ort::Status dropped(guarded([&] {
    // The stream may be that of another provider on this GPU.
    if (stream_ != device_.stream()) device_.synchronize(stream_);
    for (void* memory : temporaries_) device_.release(memory);
  }));
}

Array Run::input(const Value& value) {
  const Ort::ConstValue tensor = context_.GetInput(binding_.inputs.at(value.name));
  const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
  if (format_of_onnx(info.GetElementType()) != value.format) {
    refuse(fmt::format("'{}' is not {}", value.name, value.type()));
  }
  if (!device_.is_gpu() || !is_on_host(Ort::GetEpApi().Value_GetMemoryDevice(tensor))) {
    return {tensor.GetTensorRawData(), value.format, info.GetShape()};
  }
  // ONNX Runtime's own MemcpyFromHost, which plugins get, leaves its result in the host's memory.
  Array copy = temporary(value.format, info.GetShape());
  device_.copy(temporaries_.back(), device_.id(), tensor.GetTensorRawData(), kCpu,
               tensor.GetTensorSizeInBytes(), stream_);
  return copy;
}

std::vector<Array> Run::inputs_of(const Node& node) {
  std::vector<Array> inputs;
  for (size_t i = 0; node.has_input(i); ++i) inputs.push_back(input(node.inputs[i]));
  return inputs;
}

Array Run::output(const Value& value, const Shape& shape) {
  if (!wants(value)) return temporary(value.format, shape);
  Ort::UnownedValue tensor = context_.GetOutput(binding_.outputs.at(value.name), shape);
  if (format_of_onnx(tensor.GetTensorTypeAndShapeInfo().GetElementType()) != value.format) {
    refuse(fmt::format("'{}' is not {}", value.name, value.type()));
  }
  if (device_.is_gpu() && is_on_host(Ort::GetEpApi().Value_GetMemoryDevice(tensor))) {
    refuse(fmt::format("'{}' is not in the memory of {}", value.name, device_.name()));
  }
  return {tensor.GetTensorMutableRawData(), value.format, shape};
}

Array Run::temporary(wavecast_format format, const Shape& shape) {
  Array array{nullptr, format, shape};
  array.data = temporaries_.emplace_back(
      device_.allocate((array.count() * wavecast_format_bits(format) + 7) / 8));
  return array;
}

std::vector<int64_t> Run::integers(const Value& value) {
  const Array array = input(value);
  std::vector<int64_t> result(array.count());
  device_.copy(result.data(), kCpu, array.data, device_.id(), result.size() * sizeof(int64_t),
               stream_);
  return result;
}

wavecast_tensor Run::tensor_of(const Array& array) const {
  return {.data = const_cast<void*>(array.data),
          .device = device_.id(),
          .format = array.format,
          .ndim = static_cast<int32_t>(array.shape.size()),
          .shape = array.shape.data()};
}

std::vector<wavecast_tensor> Run::tensors_of(const std::vector<Array>& arrays) const {
  std::vector<wavecast_tensor> tensors;
  tensors.reserve(arrays.size());
  for (const Array& array : arrays) tensors.push_back(tensor_of(array));
  return tensors;
}

Shape Run::shape_of(size_t kernel, const std::vector<Array>& inputs) const {
  std::array<int64_t, WAVECAST_MAX_NDIM> sizes{};
  int32_t rank = 0;
  throw_if_failed(wavecast_output_shape(binding_.kernels.at(kernel).get(),
                                        tensors_of(inputs).data(), inputs.size(), 0, sizes.data(),
                                        &rank));
  return {sizes.begin(), sizes.begin() + rank};
}

void Run::launch(size_t kernel, const std::vector<Array>& inputs, const Array& output,
                 std::span<const wavecast_scalar> scalars) {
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
  launching = context_.GetOrtKernelContext();
  throw_if_failed(wavecast_launch(handle, &args));
}

Array Run::apply(size_t kernel, const std::vector<Array>& inputs,
                 std::span<const wavecast_scalar> scalars) {
  Array result = temporary(binding_.kernels.at(kernel).output_format(), shape_of(kernel, inputs));
  launch(kernel, inputs, result, scalars);
  return result;
}

void Run::parallel_for(void* /*user_data*/, size_t count, wavecast_task task, void* task_data) {
  Ort::ThrowOnError(Ort::GetApi().KernelContext_ParallelFor(launching, task, count, 0, task_data));
}

}  // namespace wavecast::ort
