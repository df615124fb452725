#include "jit/error.h"
#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kApproximations = std::to_array<std::string_view>({"none", "tanh"});

// clang-format off
constexpr auto kGatedKeys = join_keys(kCommonKeys, std::to_array<Key>({
    {"y", KeyType::operand, false, "true, or a format, if x is the gates and y the other half"},
    {"interleaved", KeyType::boolean, false, "true if the gates are x's even elements"},
    {"approximate", KeyType::choice, false, "for gelu_mul: none or tanh", kApproximations},
    {"alpha", KeyType::real, false, "makes the activation gate * sigmoid(alpha * gate)"},
    {"limit", KeyType::real, false, "cuts gate to at most this, and up to within this of 0"},
    {"up_offset", KeyType::real, false, "is then added to up: 1 for gpt-oss"},
    kStepwiseKey,
}), kFusionKeys);
// clang-format on

template <bool IsGelu>
void settle_gated(Spec& spec) {
  settle_fusion(spec);
  settle_operand(spec, "y", {.usual_format = get<Dtype>(spec, "from")});
  require_float(spec, "y");
  for (const char* name : {"interleaved", "stepwise"}) drop_if(spec, name, false);
  drop_if(spec, "approximate", 0);
  drop_if_real(spec, "up_offset", 0);
  if (!IsGelu) drop_if_real(spec, "alpha", 1);
  if (has(spec, "y")) refuse(spec, {"interleaved"}, "one input that holds both halves");
  if (!IsGelu || has(spec, "alpha")) refuse(spec, {"approximate"}, "gelu_mul without alpha=");
  for (const char* name : {"alpha", "limit"}) {
    if (real(spec, name, 1) <= 0) {
      reject("{} is {}, but has to be positive", name, real(spec, name));
    }
  }
}

template <bool IsGelu>
Source describe_gated(const Spec& spec) {
  const bool interleaved = has(spec, "interleaved");
  return {.header = "gated.h",
          .type = !IsGelu || has(spec, "alpha") ? "Gated<SiluGate>"
                  : has(spec, "approximate")    ? "Gated<GeluTanhGate>"
                                                : "Gated<GeluGate>",
          .constants = constant("kInterleaved", interleaved) +
                       constant("kAlpha", real(spec, "alpha", 1)) +
                       constant("kLimit", real(spec, "limit")) +
                       constant("kUpOffset", real(spec, "up_offset")),
          .results = has(spec, "y") ? Results::each
                     : interleaved  ? Results::of_pairs
                                    : Results::of_halves,
          .packs = 2};
}

}  // namespace

constinit const Op kSiluMul = make_op<settle_gated<false>, describe_gated<false>>(
    "silu_mul", "silu(gate) * up, of the halves of x's rows, and then perhaps quantize",
    kGatedKeys);

constinit const Op kGeluMul =
    make_op<settle_gated<true>, describe_gated<true>>("gelu_mul", "the same with gelu", kGatedKeys);

}  // namespace wavecast::runtime::rows
