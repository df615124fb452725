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
constexpr auto kRmsKeys = join(kCommonKeys, kOwnKeys, kFusionKeys);
constexpr auto kLayerKeys = join(kCommonKeys, kOwnKeys, kBiasKey, kFusionKeys);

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

constexpr std::array kWeightInput{optional_input("weight", ShapeRule::broadcast, "the gain")};
constexpr std::array kBiasInput{optional_input("bias", ShapeRule::broadcast, "is added last")};
constexpr std::array kResidualInput{optional_input("residual", ShapeRule::result, "is added to x")};
constexpr std::array kResidualOutput{
    TensorDeclaration{"residual", ShapeRule::result, "x + residual", operand_format}};
constexpr auto kRmsInputs = join(kX, kWeightInput, kResidualInput, kScaleInputs, kValidRows);
constexpr auto kLayerInputs =
    join(kX, kWeightInput, kBiasInput, kResidualInput, kScaleInputs, kValidRows);
constexpr auto kNormOutputs = join(kResult, kScaleOutputs, kResidualOutput, kUnquantized);

std::optional<ScalarRule> eps_rule(const Spec& spec, std::string_view name) {
  return ScalarRule{real(spec, name), not_negative()};
}
constexpr auto kNormScalars =
    join(std::array{ScalarDeclaration{"eps", "replaces the spec's eps", eps_rule}}, kScaleScalars);

// h / sqrt(mean(h^2) + eps)
Value divide_by_rms(Graph& graph, Value h) {
  const Value squares = graph.reduce_row(Reduction::sum, graph.floats("$0 * $0", h));
  const Value factor =
      graph.real("inverse_deviation($0 / $1, $2)", squares, graph.length(), graph.scalar("eps"));
  return graph.floats("$0 * $1", h, factor);
}

// (h - mean(h)) / sqrt(variance(h) + eps)
Value standardise(Graph& graph, Value h) {
  const auto mean_of = [&](Value sum) { return graph.real("$0 / $1", sum, graph.length()); };
  const Value rest = graph.floats("$0 - $1", h, mean_of(graph.reduce_row(Reduction::sum, h)));
  const std::vector<Value> sums = graph.merge_tiles(
      "SumOfTiles", {graph.reduce_tile(Reduction::sum, rest),
                     graph.reduce_tile(Reduction::sum, graph.floats("$0 * $0", rest))});
  const Value drift = mean_of(sums[0]);
  const Value variance = graph.real("variance_about($0, $1)", mean_of(sums[1]), drift);
  const Value factor = graph.real("inverse_deviation($0, $1)", variance, graph.scalar("eps"));
  return graph.floats("($0 - $1) * $2", rest, drift, factor);
}

template <bool Centres>
void norm_stages(const Spec& spec, Graph& graph) {
  graph.include("ops/norm.h");
  Value h = read(graph, graph.input("x"));
  if (has(spec, "residual")) {
    h = graph.floats("$0 + $1", h, read(graph, graph.input("residual")));
    const codegen::Tensor sum = graph.output("residual");
    write(graph, sum, h, codegen::Rounding::usual_for(graph.operand(sum).dtype));
    h = end_step(spec, graph, h);
  }
  Value y = end_step(spec, graph, Centres ? standardise(graph, h) : divide_by_rms(graph, h));
  if (operand_format(spec, "weight")) {
    const Value weight =
        add_constant(graph, read(graph, graph.input("weight")), real(spec, "weight_offset"));
    y = end_step(spec, graph, graph.floats("$0 * $1", y, weight));
  }
  if (operand_format(spec, "bias")) {
    y = graph.floats("$0 + $1", y, read(graph, graph.input("bias")));
  }
  write_result(spec, graph, y);
}

}  // namespace

constinit const Op kRmsNorm = {
    .name = "rmsnorm",
    .help = "x / sqrt(mean(x^2) + eps) * weight, by rows, and then perhaps quantize",
    .keys = kRmsKeys,
    .inputs = kRmsInputs,
    .outputs = kNormOutputs,
    .scalars = kNormScalars,
    .normalise_keys = settle_norm<false>,
    .stages = norm_stages<false>,
    .rows = [](const Spec& /*spec*/) { return Rows{.reductions = 1}; }};

constinit const Op kLayerNorm = {
    .name = "layernorm",
    .help = "rmsnorm of x - mean(x), plus bias",
    .keys = kLayerKeys,
    .inputs = kLayerInputs,
    .outputs = kNormOutputs,
    .scalars = kNormScalars,
    .normalise_keys = settle_norm<true>,
    .stages = norm_stages<true>,
    .rows = [](const Spec& /*spec*/) { return Rows{.reductions = 2}; }};

}  // namespace wavecast::runtime::rows
