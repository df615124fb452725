#include "runtime/ops/elementwise_launch.h"

#include <algorithm>

#include "jit/error.h"
#include "runtime/arguments.h"
#include "runtime/kernel.h"
#include "runtime/layout.h"
#include "runtime/overlap.h"

#include "wavecast/ops/elementwise_args.h"

namespace wavecast::runtime::elementwise {
namespace {

void check_shape(const TensorView& input, const TensorView& output, Shapes shapes) {
  const std::span<const int64_t> in = input.shape();
  const std::span<const int64_t> out = output.shape();
  if (shapes == Shapes::equal && !std::ranges::equal(in, out)) {
    reject("the input has shape {} but the output {}: they must be equal, in elements",
           input.shape_text(), output.shape_text());
  }
  if (!broadcasts_to(in, out)) {
    reject("the {} has shape {}, which does not broadcast to the output's {}", input.role(),
           input.shape_text(), output.shape_text());
  }
}

// The CPU's vector loads take any address.
int alignment(const TensorView& tensor, int lanes, const jit::Target& target) {
  return target.is_gpu_form() ? pack_alignment(std::max(lanes * tensor.bits() / 8, 1)) : 1;
}

// One checked call.
struct Call {
  Kernel& kernel;
  std::span<const TensorView> inputs;
  const TensorView& output;
  LaneCount lane_count;
  const wavecast_launch_args& given;

  [[nodiscard]] int lanes(Variant variant) const {
    return lane_count(kernel.signature(), variant, kernel.target());
  }

  template <class Test>
  [[nodiscard]] bool all(Test test) const {
    return test(output) && std::ranges::all_of(inputs, test);
  }
};

template <int Slots>
void launch_strided(const Call& call, StridedArgs<Slots>& args) {
  const jit::Target& target = call.kernel.target();
  const TensorView& output = call.output;
  const int lanes = call.lanes(kStrided);
  const uint64_t count = output.count();
  const uint64_t row = args.map.axes[0].size.value;
  // In a contiguous packed output, a byte may hold the end of one row and the start of the next.
  const bool rows_share_bytes =
      output.is_contiguous() && row < count && row * output.bits() % 8 != 0;
  const bool aligned = call.all([&](const TensorView& tensor) {
    return tensor.is_packed() || tensor.is_aligned(alignment(tensor, 1, target));
  });
  const auto access = [&](size_t slot, const TensorView& tensor) {
    if (args.map.axes[0].stride.of[slot] == 0) return Access::repeated;
    return has_aligned_runs(args.map, slot, tensor, alignment(tensor, lanes, target))
               ? Access::packs
               : Access::elements;
  };
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    args.skip[slot] = call.inputs[slot].skip();
    args.access[slot] = access(slot, call.inputs[slot]);
  }
  args.access[Slots] = access(Slots, output);
  args.item = rows_share_bytes || !aligned ? Item::unit : Item::pack;
  args.run_length = rows_share_bytes ? count : row;
  const int item_lanes = args.item == Item::unit ? unit_lanes(output.bits()) : lanes;
  args.items_per_run = make_divisor(divide_up(args.run_length, item_lanes));
  call.kernel.run(kStrided,
                  {.args = &args,
                   .items = count / args.run_length * args.items_per_run.value,
                   .elements_per_item = static_cast<uint64_t>(item_lanes),
                   .stream = call.given.stream},
                  call.given);
}

template <int Slots>
void choose_variant(const Call& call, const ContiguousArgs<Slots>& args) {
  const int lanes = call.lanes(kContiguous);
  bool flat = call.all([&](const TensorView& tensor) {
    return tensor.count() == args.count &&
           tensor.is_aligned(alignment(tensor, lanes, call.kernel.target()));
  });
  if (!flat || !call.all([](const TensorView& tensor) { return tensor.is_contiguous(); })) {
    const Order order =
        rounding(call.kernel.spec()) == Round::stochastic ? Order::logical : Order::any;
    StridedArgs<Slots> strided{.common = args,
                               .map = map_elements<Slots + 1>(call.inputs, call.output, order)};
    // Tensors that are dense in the same order, as transposed ones may be, merge into one run.
    const auto unit_strides = std::ranges::count(strided.map.axes[0].stride.of, 1);
    flat &= strided.map.rank == 1 && unit_strides == std::ssize(call.inputs) + 1;
    if (!flat) {
      launch_strided(call, strided);
      return;
    }
  }
  const int unit = unit_lanes(call.output.bits());
  call.kernel.run(kContiguous,
                  {.args = &args,
                   .items = args.count / lanes + divide_up(args.count % lanes, unit),
                   .elements_per_item = static_cast<uint64_t>(lanes),
                   .stream = call.given.stream},
                  call.given);
}

template <int Slots>
void launch_with(Kernel& kernel, const wavecast_launch_args& given, LaneCount lanes,
                 Shapes shapes) {
  const Signature& ports = kernel.signature();
  std::array<TensorView, Slots> views;
  const std::span inputs(views.data(), ports.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = view_of(given.inputs[i], ports.inputs[i]);
  const TensorView output = view_of(given.outputs[0], ports.outputs[0]);
  for (const TensorView& input : inputs) check_shape(input, output, shapes);
  if (output.count() == 0) return;
  check_writable(output);

  ContiguousArgs<Slots> args{.output = output.data(),
                             .count = output.count(),
                             .seed = counter_named(given, "seed"),
                             .offset = counter_named(given, "offset")};
  for (const TensorView& input : inputs) check_no_overlap(input, output);
  std::ranges::transform(views, args.inputs, &TensorView::data);
  for (size_t i = 0; i < ports.reals.size(); ++i) {
    args.scalars[i] = real_of(*find_scalar(given, ports.reals[i]));
  }
  choose_variant({kernel, inputs, output, lanes, given}, args);
}

}  // namespace

void launch(Kernel& kernel, const wavecast_launch_args& call, LaneCount lanes, Shapes shapes) {
  const int slots = slots_for(kernel.signature());
  (slots == 1   ? launch_with<1>
   : slots == 4 ? launch_with<4>
                : launch_with<kMaxInputs>)(kernel, call, lanes, shapes);
}

void launch_math(Kernel& kernel, const wavecast_launch_args& call) {
  launch(kernel, call, lanes_for_math, Shapes::broadcast);
}

Shape output_shape(const Kernel& kernel, std::span<const wavecast_tensor> inputs,
                   size_t /*index*/) {
  std::array<TensorView, kMaxInputs> views;
  for (size_t i = 0; i < inputs.size(); ++i) {
    views.at(i) = shape_only(inputs[i], kernel.signature().inputs[i]);
  }
  return broadcast(std::span(views).first(inputs.size()));
}

}  // namespace wavecast::runtime::elementwise
