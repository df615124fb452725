#include "runtime/launch_estimate.h"

#include <bit>

#include "jit/error.h"
#include "runtime/arguments.h"
#include "runtime/layout.h"
#include "runtime/ops/elementwise_launch.h"
#include "runtime/ops/rows/schedule.h"
#include "runtime/ops/rows/variants.h"

namespace wavecast::runtime {
namespace {

// Tensors at addresses that are aligned and apart, and never read.
class ImaginaryTensors {
 public:
  explicit ImaginaryTensors(size_t count) { shapes_.reserve(count); }

  TensorView add(const Port& port, std::span<const int64_t> shape) {
    constexpr uint64_t kAlignment = 256;
    const std::vector<int64_t>& own = shapes_.emplace_back(shape.begin(), shape.end());
    const bool is_unpacked = port.bits != format_of(port.dtype).bits;
    const uint64_t address = divide_up(end_ + 1, kAlignment) * kAlignment;
    tensors.push_back({.data = std::bit_cast<void*>(address),
                       .format = to_c(port.dtype),
                       .ndim = static_cast<int32_t>(own.size()),
                       .shape = own.data(),
                       .flags = is_unpacked ? uint64_t{WAVECAST_TENSOR_UNPACKED} : 0});
    const TensorView view = view_of(tensors.back(), port);
    const uint64_t size = divide_up(view.count() * port.bits, 8);
    bytes += size;
    end_ = address + size;
    return view;
  }

  std::vector<wavecast_tensor> tensors;
  uint64_t bytes = 0;

 private:
  std::vector<std::vector<int64_t>> shapes_;
  uint64_t end_ = 0;
};

Shape usual_shape(ShapeRule rule, const rows::Shapes& shapes) {
  if (rule == ShapeRule::broadcast) return {static_cast<int64_t>(shapes.width)};
  return rule == ShapeRule::counts ? Shape{} : shapes.of_output(rule);
}

}  // namespace

LaunchEstimate estimate_launch(const Spec& spec, const jit::Target& target,
                               std::span<const int64_t> shape) {
  const Signature ports = spec.op().signature(spec);
  std::vector<Port> others(ports.inputs.begin() + 1, ports.inputs.end());
  others.insert(others.end(), ports.outputs.begin(), ports.outputs.end());
  ImaginaryTensors memory(others.size() + 1);
  const TensorView x = memory.add(ports.inputs[0], shape);
  if (x.count() == 0) reject("an x of shape {} has no elements to work on", x.shape_text());

  LaunchEstimate estimate{.elements = x.count()};
  Launch launch{};
  if (spec.op().is_elementwise()) {
    for (const Port& port : others) memory.add(port, shape);
    estimate.variant = elementwise::kContiguous;
    const int lanes = elementwise::pack_lanes(spec.op(), ports, estimate.variant, target);
    launch = elementwise::contiguous_launch(ports, x.count(), lanes, target);
  } else {
    const rows::Shapes shapes(rows::plan_of(ports), x);
    for (const Port& port : others) memory.add(port, usual_shape(port.shape, shapes).span());
    const rows::Call call(
        ports, {.inputs = memory.tensors.data(), .outputs = &memory.tensors[ports.inputs.size()]});
    const rows::Schedule schedule = rows::schedule(call, {}, target);
    estimate.variant = schedule.variant;
    estimate.elements = shapes.rows * shapes.width;
    launch = schedule.launch;
    if (const auto& recipe = call.plan.quantization; recipe && recipe->is_measured()) {
      for (size_t i = 0; i < ports.inputs.size(); ++i) {
        estimate.bytes +=
            view_of(memory.tensors[i], ports.inputs[i]).count() * ports.inputs[i].bits / 8;
      }
    }
  }
  const codegen::Variant& variant = variants_of(spec, target)[estimate.variant];
  estimate.kind = variant;
  const uint64_t threads = target.is_gpu_form() ? launch.threads : 1;
  const bool is_straight = target.is_gpu_form() && variant.is_dense();
  estimate.threads = target.is_gpu_form() ? launch.block : 1;
  estimate.elements_per_thread = static_cast<uint32_t>(std::min<uint64_t>(
      is_straight ? variant.packs * rows::kGpuLanes : divide_up(launch.elements_per_item, threads),
      UINT32_MAX));
  estimate.total_threads = launch.items * threads;
  estimate.bytes += memory.bytes;
  return estimate;
}

}  // namespace wavecast::runtime
