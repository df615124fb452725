#include "lowering.h"

#include <algorithm>

namespace wavecast::ort {
namespace {

// A later version of an operator may have other rules.
constexpr int kNewestOpset = 25;

const std::map<std::string, Lowering (*)(const Node&)>& lone_operators() {
  static const std::map<std::string, Lowering (*)(const Node&)> kTable{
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
      {"ReduceMax", lower_reduction}};
  return kTable;
}

bool is_within_reach(const Node& node) {
  const auto has_format = [](const Value& value) {
    return !value.exists() || wavecast_format_bits(value.format) != 0;
  };
  return node.version <= kNewestOpset && node.has_input(0) && node.has_output(0) &&
         std::ranges::all_of(node.inputs, has_format) &&
         std::ranges::all_of(node.outputs, has_format);
}

}  // namespace

bool is_known(const std::string& op) { return is_elementwise(op) || lone_operators().contains(op); }

Lowering lower(const Part& part) {
  if (part.empty() || !std::ranges::all_of(part, is_within_reach)) return {};
  Lowering result = lower_elementwise(part);
  if (result || part.size() > 1 || !lone_operators().contains(part[0].op)) return result;
  return lone_operators().at(part[0].op)(part[0]);
}

}  // namespace wavecast::ort
