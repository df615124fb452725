#include "runtime/ops/cast.h"

#include <algorithm>

#include "jit/error.h"
#include "runtime/kernel.h"
#include "runtime/layout.h"
#include "runtime/overlap.h"
#include "wavecast/ops/cast_args.h"

namespace wavecast::runtime::cast {
namespace {

constexpr std::array<Key, 7> kKeys = {{
    {"from", KeyType::format, true, "the input's format"},
    {"to", KeyType::format, true, "the result's format"},
    {"round", KeyType::round, false, "default: nearest_even to floats, toward_zero to integers"},
    {"saturate", KeyType::boolean, false,
     "default: true to floats of 8 bits or fewer, and from floats to integers"},
    {"from_packed", KeyType::boolean, false,
     "false if input elements under 8 bits take a byte each"},
    {"to_packed", KeyType::boolean, false, "the same for the result"},
    {"portable", KeyType::boolean, false,
     "true to use none of the target's conversion instructions"},
}};

enum Variant : uint8_t { kContiguous, kStrided };
constexpr std::array<std::string_view, 2> kVariants = {"contiguous", "strided"};
constexpr std::array<std::string_view, 2> kCounters = {"seed", "offset"};

void normalise(Spec& spec) {
  const auto from = spec.get<Dtype>(kFrom);
  const auto to = spec.get<Dtype>(kTo);
  const bool exact = holds_all_of(to, from);
  spec.set(kRound, rounding(spec));
  spec.set(kSaturate, saturates(spec));
  if (exact || to == Dtype::boolean || (!is_float(from) && !is_float(to))) spec.unset(kRound);
  if (to == Dtype::boolean || format_of(to).encoding == Encoding::finite ||
      (exact && format_of(from).encoding != Encoding::ieee)) {
    spec.unset(kSaturate);
  }
  if (input_bits(spec) == format_of(from).bits) spec.unset(kFromPacked);
  if (output_bits(spec) == format_of(to).bits) spec.unset(kToPacked);
  if (!spec.get<bool>(kPortable)) spec.unset(kPortable);
}

int pack_lanes(const Spec& spec, size_t variant, const jit::Target& target) {
  const int in = input_bits(spec);
  const int out = output_bits(spec);
  if (!target.is_gpu_form()) return std::max(in, out) == 64 ? 16 : 32;
  if (variant == kStrided) return 8;
  if (in == 6 || out == 6) return target.chip->fp6_lanes;
  // One 16-byte load, or two of 4-byte elements so that the store is wide too. A thread stores
  // 64 bytes at most, or its neighbours' stores lie too far apart to be combined.
  return std::min({std::max(128 / in, in == 64 ? 4 : 8), 512 / out, 32});
}

std::string_view identifier(Dtype dtype) {
  return dtype == Dtype::boolean ? "boolean" : name_of(dtype);
}

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target) {
  const auto from = spec.get<Dtype>(kFrom);
  const auto to = spec.get<Dtype>(kTo);
  const std::string_view name = kVariants.at(variant);
  const std::string entry =
      fmt::format("wavecast_cast_{}_to_{}_{}", name_of(from), name_of(to), name);
  return {.label = fmt::format("{} [{}]", spec.text(), name),
          .entry = entry,
          .body = fmt::format(
              "#include \"wavecast/ops/cast.h\"\n"
              "namespace wavecast {{\n"
              "using Op = Cast<Dtype::{}, {}, Dtype::{}, {}, Round::{}, {}, Path::{}, {}>;\n"
              "WAVECAST_KERNEL({}, {}, Op::{})\n"
              "}}\n",
              identifier(from), input_bits(spec), identifier(to), output_bits(spec),
              name_of(rounding(spec)), saturates(spec),
              spec.get<bool>(kPortable) ? "portable" : "native", pack_lanes(spec, variant, target),
              entry, variant == kContiguous ? "CastArgs" : "StridedCastArgs", name)};
}

void check_matches(const TensorView& tensor, Dtype dtype, int bits) {
  if (tensor.dtype() != dtype) {
    reject("the {} is {}, but the kernel was prepared for {}", tensor.role(),
           name_of(tensor.dtype()), name_of(dtype));
  }
  if (tensor.bits() != bits) {
    reject(
        "the {} is {}packed, but the kernel was prepared for the opposite: see from_packed= and "
        "to_packed=",
        tensor.role(), tensor.is_packed() ? "" : "not ");
  }
}

// The CPU's vector loads take any address.
int alignment(const TensorView& tensor, int lanes, const jit::Target& target) {
  return target.is_gpu_form() ? pack_alignment(std::max(lanes * tensor.bits() / 8, 1)) : 1;
}

uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

Counter to_counter(const wavecast_counter& counter) {
  return {.value = counter.value, .pointer = reinterpret_cast<const u64*>(counter.pointer)};
}

void launch_strided(Kernel& kernel, const TensorView& input, const TensorView& output,
                    StridedCastArgs& args, void* stream) {
  const jit::Target& target = kernel.target();
  const int lanes = pack_lanes(kernel.spec(), kStrided, target);
  const uint64_t count = output.count();
  const uint64_t row = args.map.axes[0].size.value;
  // In a contiguous packed output, a byte may hold the end of one row and the start of the next.
  const bool rows_share_bytes =
      output.is_contiguous() && row < count && row * output.bits() % 8 != 0;
  const bool misaligned = (!input.is_packed() && !input.is_aligned(alignment(input, 1, target))) ||
                          !output.is_aligned(alignment(output, 1, target));
  const auto access = [&](int which, const TensorView& tensor) {
    return has_aligned_runs(args.map, which, tensor, alignment(tensor, lanes, target))
               ? Access::packs
               : Access::elements;
  };
  args.input_skip = input.skip();
  args.item = rows_share_bytes || misaligned ? Item::unit : Item::pack;
  args.input_access = access(0, input);
  args.output_access = access(1, output);
  args.run_length = rows_share_bytes ? count : row;
  const int item_lanes = args.item == Item::unit ? unit_lanes(output.bits()) : lanes;
  args.items_per_run = make_divisor(divide_up(args.run_length, item_lanes));
  kernel.run(kStrided, {.args = &args,
                        .items = count / args.run_length * args.items_per_run.value,
                        .elements_per_item = item_lanes,
                        .stream = stream});
}

void launch(Kernel& kernel, const wavecast_launch_args& call) {
  const Spec& spec = kernel.spec();
  const TensorView input(call.inputs[0], "input");
  const TensorView output(call.outputs[0], "output");
  check_matches(input, spec.get<Dtype>(kFrom), input_bits(spec));
  check_matches(output, spec.get<Dtype>(kTo), output_bits(spec));
  if (!std::ranges::equal(input.shape(), output.shape())) {
    reject("the input has shape {} but the output {}: they must be equal, in elements",
           input.shape_text(), output.shape_text());
  }
  const uint64_t count = output.count();
  if (count == 0) return;
  check_writable(output);
  check_no_overlap(input, output);

  const CastArgs args{.input = input.data(),
                      .output = output.data(),
                      .count = count,
                      .seed = to_counter(find_counter(call, "seed")),
                      .offset = to_counter(find_counter(call, "offset"))};
  const int lanes = pack_lanes(spec, kContiguous, kernel.target());
  bool flat = input.is_aligned(alignment(input, lanes, kernel.target())) &&
              output.is_aligned(alignment(output, lanes, kernel.target()));
  if (!flat || !input.is_contiguous() || !output.is_contiguous()) {
    const Order order = rounding(spec) == Round::stochastic ? Order::logical : Order::any;
    StridedCastArgs strided{.common = args, .map = map_elements(input, output, order)};
    // Tensors that are dense in the same order, as two transposed ones are, merge into one run.
    const Offsets<2> stride = strided.map.axes[0].stride;
    flat &= strided.map.rank == 1 && stride.of[0] == 1 && stride.of[1] == 1;
    if (!flat) {
      launch_strided(kernel, input, output, strided, call.stream);
      return;
    }
  }
  kernel.run(kContiguous,
             {.args = &args,
              .items = count / lanes + divide_up(count % lanes, unit_lanes(output.bits())),
              .elements_per_item = lanes,
              .stream = call.stream});
}

}  // namespace

constinit const Op kOp = {.name = "cast",
                          .help = "convert each element to another format, rounding once",
                          .keys = kKeys,
                          .variants = kVariants,
                          .counters = kCounters,
                          .input_count = 1,
                          .output_count = 1,
                          .normalise = normalise,
                          .program = program,
                          .launch = launch};

Spec spec_for(const TensorView& input, const TensorView& output) {
  Spec spec(kOp);
  spec.set(kFrom, input.dtype());
  spec.set(kTo, output.dtype());
  spec.set(kFromPacked, input.is_packed());
  spec.set(kToPacked, output.is_packed());
  return spec;
}

Round rounding(const Spec& spec) {
  return spec.get(kRound,
                  is_float(spec.get<Dtype>(kTo)) ? Round::nearest_even : Round::toward_zero);
}

bool saturates(const Spec& spec) {
  const auto to = spec.get<Dtype>(kTo);
  if (format_of(to).encoding == Encoding::finite) return true;
  return spec.get(kSaturate,
                  is_float(to) ? format_of(to).bits <= 8 : is_float(spec.get<Dtype>(kFrom)));
}

int input_bits(const Spec& spec) {
  return width_of(spec.get<Dtype>(kFrom), spec.get(kFromPacked, true));
}
int output_bits(const Spec& spec) {
  return width_of(spec.get<Dtype>(kTo), spec.get(kToPacked, true));
}

}  // namespace wavecast::runtime::cast
