#include "runtime/ops/cast.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/ops/elementwise_launch.h"

namespace wavecast::runtime::cast {
namespace {

constexpr std::array<Key, kOwnKeys> kKeys = {{
    {"from", KeyType::format, true, "the input's format"},
    {"to", KeyType::format, true, "the result's format"},
    elementwise::kRoundKey,
    elementwise::kSaturateKey,
    elementwise::kFromPackedKey,
    elementwise::kToPackedKey,
    elementwise::kPortableKey,
}};

std::vector<std::string> input_names(const Spec& /*spec*/) { return {"x"}; }

void normalise(Spec& spec) {
  const auto from = spec.get<Dtype>(kFrom);
  const auto to = spec.get<Dtype>(kTo);
  const bool exact = holds_all_of(to, from);
  elementwise::settle_keys(spec);
  if (exact || (!is_float(from) && !is_float(to))) spec.unset(kRound);
  if (exact && format_of(from).encoding != Encoding::ieee) spec.unset(kSaturate);
}

int pack_lanes(const Signature& signature, size_t variant, const jit::Target& target) {
  const int in = signature.inputs[0].bits;
  const int out = signature.outputs[0].bits;
  if (!target.is_gpu_form()) return std::max(in, out) == 64 ? 16 : 32;
  if (variant == elementwise::kStrided) return 8;
  if (in == 6 || out == 6) return target.chip->fp6_lanes;
  // One 16-byte load, or two of 4-byte elements so that the store is wide too. A thread stores
  // 64 bytes at most, or its neighbours' stores lie too far apart to be combined.
  return std::min({std::max(128 / in, in == 64 ? 4 : 8), 512 / out, 32});
}

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target) {
  const auto from = spec.get<Dtype>(kFrom);
  const elementwise::Body body{
      .name = fmt::format("cast_{}", name_of(from)),
      .statements = fmt::format(
          "    return convert_pack<Dtype::{}, kTo, kRound, kSaturate, kPath>(x0, random);\n",
          identifier(from))};
  return elementwise::program(spec, variant, target, body, pack_lanes);
}

void launch(Kernel& kernel, const wavecast_launch_args& call) {
  elementwise::launch(kernel, call, pack_lanes, elementwise::Shapes::equal);
}

}  // namespace

constinit const Op kOp = {.name = "cast",
                          .help = "convert each element to another format, rounding once",
                          .keys = kKeys,
                          .variants = elementwise::kVariants,
                          .counters = elementwise::kCounters,
                          .input_names = input_names,
                          .normalise = normalise,
                          .signature = elementwise::signature,
                          .program = program,
                          .output_shape = elementwise::output_shape,
                          .launch = launch};

Spec spec_for(const TensorView& input, const TensorView& output) {
  Spec spec(kOp);
  spec.set(kFrom, input.dtype());
  spec.set(kTo, output.dtype());
  spec.set(kFromPacked, input.is_packed());
  spec.set(kToPacked, output.is_packed());
  return spec;
}

int input_bits(const Spec& spec) {
  return width_of(spec.get<Dtype>(kFrom), spec.get(kFromPacked, true));
}

}  // namespace wavecast::runtime::cast
