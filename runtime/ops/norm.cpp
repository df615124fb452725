#include "jit/error.h"
#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

// clang-format off
constexpr auto kOwnKeys = std::to_array<Key>({
    {"weight", KeyType::operand, false, "its format, or 'none'; default: x's"},
    {"residual", KeyType::operand, false, "true, or a format, for an input that is added to x"},
    {"eps", KeyType::real, false,
     "default: 1e-6 for rmsnorm, 1e-5 for layernorm; a launch may give another"},
    {"weight_offset", KeyType::real, false, "is added to the weight: 1 for Gemma"},
    kStepwiseKey,
});
// clang-format on
constexpr std::array kBiasKey{
    Key{"bias", KeyType::operand, false, "its format, or 'none'; default: x's"}};
constexpr auto kRmsKeys = join_keys(kCommonKeys, kOwnKeys, kFusionKeys);
constexpr auto kLayerKeys = join_keys(kCommonKeys, kOwnKeys, kBiasKey, kFusionKeys);

template <bool Centres>
void settle_norm(Spec& spec) {
  settle_fusion(spec);
  const auto from = get<Dtype>(spec, "from");
  settle_operand(spec, "weight", {.usual_format = from, .is_usually_there = true});
  if (Centres) settle_operand(spec, "bias", {.usual_format = from, .is_usually_there = true});
  settle_operand(spec, "residual", {.usual_format = from});
  for (const char* name : {"weight", "bias", "residual"}) require_float(spec, name);
  drop_if(spec, "stepwise", false);
  drop_if_real(spec, "weight_offset", 0);
  if (!operand_format(spec, "weight")) refuse(spec, {"weight_offset"}, "a norm with a weight");
  const float eps = real(spec, "eps", Centres ? 1e-5F : 1e-6F);
  if (eps < 0) reject("eps is {}, but cannot be negative", eps);
  spec.set_real(index_of(spec, "eps"), eps);
}

template <bool Centres>
Source describe_norm(const Spec& spec) {
  return {.header = "norm.h",
          .type = "Norm",
          .constants = constant("kCentres", Centres) +
                       constant("kWeightOffset", real(spec, "weight_offset")),
          .totals = Centres ? 2 : 1};
}

}  // namespace

constinit const Op kRmsNorm = make_op<settle_norm<false>, describe_norm<false>>(
    "rmsnorm", "x / sqrt(mean(x^2) + eps) * weight, by rows, and then perhaps quantize", kRmsKeys);

constinit const Op kLayerNorm = make_op<settle_norm<true>, describe_norm<true>>(
    "layernorm", "rmsnorm of x - mean(x), plus bias", kLayerKeys);

}  // namespace wavecast::runtime::rows
