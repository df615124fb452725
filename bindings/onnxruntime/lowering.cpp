#include "lowering.h"

#include <algorithm>
#include <array>

namespace wavecast::ort {
namespace {

// A later opset may change an operator's semantics.
constexpr int kNewestOpset = 25;

// An operator with a lowering of its own, for a subgraph of that one node.
struct StandaloneOperator {
  std::string_view op;
  Lowering (*lower)(const NodeInfo&);
};

constexpr auto kStandaloneOperators = std::to_array<StandaloneOperator>({
    {"QuantizeLinear", lower_quantization},
    {"DequantizeLinear", lower_quantization},
    {"DynamicQuantizeLinear", lower_dynamic_quantization},
    {"Softmax", lower_softmax},
    {"LogSoftmax", lower_softmax},
    {"LayerNormalization", lower_norm},
    {"RMSNormalization", lower_norm},
    {"ReduceSum", lower_reduction},
    {"ReduceMean", lower_reduction},
    {"ReduceMin", lower_reduction},
    {"ReduceMax", lower_reduction},
});

const StandaloneOperator* find_standalone(std::string_view op) {
  const auto* found = std::ranges::find(kStandaloneOperators, op, &StandaloneOperator::op);
  return found != kStandaloneOperators.end() ? found : nullptr;
}

bool has_known_opset_and_formats(const NodeInfo& node) {
  const auto has_format = [](const ValueInfo& value) {
    return !value.exists() || wavecast_format_bits(value.format) != 0;
  };
  return node.version <= kNewestOpset && node.has_input(0) && node.has_output(0) &&
         std::ranges::all_of(node.inputs, has_format) &&
         std::ranges::all_of(node.outputs, has_format);
}

}  // namespace

bool is_known_operator(const std::string& op) {
  return is_elementwise(op) || find_standalone(op) != nullptr;
}

Lowering lower(const Subgraph& subgraph) {
  if (subgraph.empty() || !std::ranges::all_of(subgraph, has_known_opset_and_formats)) return {};
  Lowering result = lower_elementwise(subgraph);
  const StandaloneOperator* standalone =
      subgraph.size() == 1 ? find_standalone(subgraph[0].op) : nullptr;
  if (result || standalone == nullptr) return result;
  return standalone->lower(subgraph[0]);
}

}  // namespace wavecast::ort
