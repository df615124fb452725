#include "jit/error.h"
#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kApproximations = std::to_array<std::string_view>({"none", "tanh"});

// clang-format off
constexpr auto kGatedKeys = join(kCommonKeys, std::to_array<Key>({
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

constexpr auto kGatedInputs =
    join(kX, std::array{optional_input("y", ShapeRule::result, "up, if x is the gates alone")},
         kScaleInputs, kValidRows);
constexpr auto kGatedOutputs = join(kResult, kScaleOutputs, kUnquantized);

Rows gated_rows(const Spec& spec) {
  return {.results = has(spec, "y")             ? Results::each
                     : has(spec, "interleaved") ? Results::of_pairs
                                                : Results::of_halves};
}

Value activate(const Spec& spec, Graph& graph, Value gate, bool is_gelu) {
  if (is_gelu && !has(spec, "alpha") && !has(spec, "approximate")) {
    graph.include("ops/gelu.h");
    const bool is_short = format_of(get<Dtype>(spec, "from")).bits <= 16 && !has(spec, "limit");
    return graph.floats(fmt::format("gelu<{}>($0)", is_short), gate);
  }
  graph.include("ops/sigmoid_gates.h");
  if (!has(spec, "alpha")) return graph.floats(is_gelu ? "gelu_tanh($0)" : "silu($0)", gate);
  return graph.floats(fmt::format("sigmoid_gate($0, {})", literal(real(spec, "alpha"))), gate);
}

template <bool IsGelu>
void gated_stages(const Spec& spec, Graph& graph) {
  // Of an x in halves, the second half is the kernel's y.
  const codegen::Tensor x = graph.input("x");
  auto [gate, up] = has(spec, "interleaved")
                        ? read_pairs(graph, x)
                        : std::pair{read(graph, x), read(graph, graph.input("y"))};
  if (has(spec, "limit")) {
    const std::string limit = literal(real(spec, "limit"));
    gate = graph.floats(fmt::format("select($0 > {0}, {0}, $0)", limit), gate);
    up = graph.floats(fmt::format("limit($0, {})", limit), up);
  }
  Value opened = end_step(spec, graph, activate(spec, graph, gate, IsGelu));
  if (!has(spec, "interleaved")) opened = graph.tabulate(opened, load_codes(graph, x));
  up = add_constant(graph, up, real(spec, "up_offset"));
  write_result(spec, graph, end_step(spec, graph, graph.floats("$0 * $1", opened, up)));
}

}  // namespace

constinit const Op kSiluMul = {
    .name = "silu_mul",
    .help = "silu(gate) * up, of the halves of x's rows, and then perhaps quantize",
    .keys = kGatedKeys,
    .inputs = kGatedInputs,
    .outputs = kGatedOutputs,
    .scalars = kScaleScalars,
    .normalise_keys = settle_gated<false>,
    .stages = gated_stages<false>,
    .rows = gated_rows};

constinit const Op kGeluMul = {
    .name = "gelu_mul",
    .help = "gelu(gate) * up, of the halves of x's rows, and then perhaps quantize",
    .keys = kGatedKeys,
    .inputs = kGatedInputs,
    .outputs = kGatedOutputs,
    .scalars = kScaleScalars,
    .normalise_keys = settle_gated<true>,
    .stages = gated_stages<true>,
    .rows = gated_rows};

}  // namespace wavecast::runtime::rows
