// Lowers elementwise nodes and casts: a single node to `math` or `cast`, and several to one `map`.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lowering.h"

namespace wavecast::ort {
namespace {

// map takes at most this many tensors, and as many scalars.
constexpr size_t kMaxOperands = 16;
// An expression repeats the text of a value at each use, so it can grow exponentially. This many
// characters stay within map's limits on steps and depth.
constexpr size_t kMaxExpressionLength = 900;

struct ElementwiseOperator {
  std::string_view op;
  const char* function;  // of `math` and `map`; empty if the operator is lowered by its own code
  int oldest_version;    // older opsets give the operator other semantics
  bool takes_any_format = false;  // integers and f64 too
};

constexpr auto kElementwiseOperators = std::to_array<ElementwiseOperator>({
    {"Add", "add", 7, true},
    {"Sub", "sub", 7, true},
    {"Mul", "mul", 7, true},
    {"Div", "div", 7, true},
    {"Neg", "neg", 6, true},
    {"Abs", "abs", 6, true},
    {"Relu", "relu", 6, true},
    {"Min", "min_nan", 6, true},
    {"Max", "max_nan", 6, true},
    {"Equal", "eq", 7, true},
    {"Less", "lt", 7, true},
    {"Greater", "gt", 7, true},
    {"LessOrEqual", "le", 12, true},
    {"GreaterOrEqual", "ge", 12, true},
    {"Exp", "exp", 6},
    {"Log", "log", 6},
    {"Sqrt", "sqrt", 6},
    {"Tanh", "tanh", 6},
    {"Sin", "sin", 7},
    {"Cos", "cos", 7},
    {"Sigmoid", "sigmoid", 6},
    {"Erf", "erf", 9},
    {"Gelu", "gelu", 20},
    {"Reciprocal", "rcp", 6},
    {"Floor", "floor", 6},
    {"Ceil", "ceil", 6},
    {"Round", "rint", 11},
    {"IsNaN", "isnan", 9},
    {"Not", "not", 1},
    {"And", "and", 7},
    {"Or", "or", 7},
    {"Where", "where", 9},
    {"Pow", "", 7},
    {"Cast", "", 6},
    {"CastLike", "", 15},
});

// Null if `op` is not elementwise.
const ElementwiseOperator* find_elementwise(std::string_view op) {
  const auto* found = std::ranges::find(kElementwiseOperators, op, &ElementwiseOperator::op);
  return found != kElementwiseOperators.end() ? found : nullptr;
}

bool has_known_semantics(const NodeInfo& node) {
  const ElementwiseOperator* known = find_elementwise(node.op);
  return known != nullptr && node.version >= known->oldest_version;
}

bool is_scalar(const ValueInfo& value) { return value.is_constant && value.shape.empty(); }

bool is_cast(const NodeInfo& node) { return node.op == "Cast" || node.op == "CastLike"; }
bool is_quantization(const NodeInfo& node) {
  return node.op == "QuantizeLinear" || node.op == "DequantizeLinear";
}
bool is_logic(const NodeInfo& node) {
  return node.op == "Not" || node.op == "And" || node.op == "Or" || node.op == "Where";
}

std::string function_of(const NodeInfo& node) {
  return node.text("approximate", "none") == "tanh" ? "gelu_tanh"
                                                    : find_elementwise(node.op)->function;
}

// Before opset 24, a saturating Cast to an fnuz format turns Inf into NaN.
bool loses_infinity(const NodeInfo& cast) {
  const wavecast_format to = cast.outputs[0].format;
  return cast.version < 24 && cast.integer("saturate", 1) != 0 &&
         (to == WAVECAST_E4M3FNUZ || to == WAVECAST_E5M2FNUZ);
}

std::optional<MapTerm> cast_term(const NodeInfo& cast, const std::string& x) {
  const ValueInfo& to = cast.outputs[0];
  MapTerm term{.text = loses_infinity(cast) ? fmt::format("where(isinf({0}),nan,{0})", x) : x};
  // ONNX's casts to integers wrap. They truncate, but round to nearest for types under 8 bits.
  if (is_integer(to) && bits_of(to) >= 8) term.round = "toward_zero";
  if (!is_integer(to) && bits_of(to) == 8) term.saturate = cast.integer("saturate", 1) != 0;
  if (to.format == WAVECAST_E8M0) {
    const std::string mode = cast.text("round_mode", "up");
    if (mode != "up" && mode != "down" && mode != "nearest") return {};
    term.round = mode == "nearest" ? "nearest_away" : mode;
  }
  return term;
}

std::string conversion_keys(const MapTerm& term, const ValueInfo& to) {
  return fmt::format("to={} round={} saturate={}", to.type(), term.round, term.saturate);
}

// The term as a subexpression, rounded to `to` as the node's own output would be.
// Empty if an expression cannot hold that format.
std::optional<std::string> rounded_subexpression(const MapTerm& term, const ValueInfo& to) {
  if (!fits_f32(to) || to.format == WAVECAST_E8M0) return {};
  if (to.format == WAVECAST_F32) return term.text;
  const bool needs_rint = is_integer(to) && term.round == "nearest_even";
  return fmt::format("{}{}({}({}))", to.type(), term.saturate ? "" : "_nosat",
                     needs_rint ? "rint" : "", term.text);
}

// Builds one `map` kernel from a subgraph's nodes, which are added in topological order.
class MapBuilder {
 public:
  // Returns false if `map` cannot compute the node exactly, or the expression grows too large.
  bool add(const NodeInfo& node, bool is_last) {
    const std::optional<MapTerm> term = term_of(node);
    if (!term || term->text.size() > kMaxExpressionLength) return false;
    if (is_last) {
      result_ = *term;
      return std::max(tensors_.size(), constants_.size()) <= kMaxOperands;
    }
    const std::optional<std::string> text = rounded_subexpression(*term, node.outputs[0]);
    if (text) expressions_[node.outputs[0].name] = *text;
    return text.has_value();
  }

  [[nodiscard]] Lowered finish(const ValueInfo& output) const {
    std::string spec =
        fmt::format("map expr='{}' {}", result_.text, conversion_keys(result_, output));
    // map takes its tensors in the order in which the expression names them.
    std::map<size_t, ValueInfo> by_position;
    for (const ValueInfo& tensor : tensors_) {
      spec += fmt::format(" {}={}", expressions_.at(tensor.name), tensor.type());
      by_position[result_.text.find(expressions_.at(tensor.name))] = tensor;
    }
    for (const auto& [name, value] : constants_) spec += fmt::format(" {}=scalar", name);
    return {{spec}, [by_position, constants = constants_, output](ComputeContext& context) {
              std::vector<DeviceTensor> inputs;
              inputs.reserve(by_position.size());
              for (const auto& [position, tensor] : by_position) {
                inputs.push_back(context.input(tensor));
              }
              std::vector<wavecast_scalar> scalars;
              scalars.reserve(constants.size());
              for (const auto& [name, value] : constants) {
                scalars.push_back(scalar(name.c_str(), value));
              }
              context.launch(0, inputs, context.output(output, context.output_shape(0, inputs)),
                             scalars);
            }};
  }

 private:
  // Returns the name of a new scalar. Passed at launch, its value is no part of the spec, so
  // nodes that differ only in their constants share a kernel.
  std::string constant(double value) {
    return constants_.emplace_back(fmt::format("S{:02}", constants_.size()), value).first;
  }

  // The expression of an earlier node's output, or else the name of an input tensor.
  std::string operand(const ValueInfo& value) {
    if (!expressions_.contains(value.name)) {
      expressions_[value.name] = fmt::format("T{:02}", tensors_.size());
      tensors_.push_back(value);
    }
    return expressions_.at(value.name);
  }

  std::optional<MapTerm> term_of(const NodeInfo& node) {
    if (is_quantization(node)) return per_tensor_term(node);
    if (!has_known_semantics(node)) return {};
    const ValueInfo& x = node.inputs[0];
    if (is_cast(node)) {
      return fits_f32(x) || node.outputs[0].format == WAVECAST_F32 ? cast_term(node, operand(x))
                                                                   : std::nullopt;
    }
    if (node.op == "Pow") {
      const ValueInfo& exponent = node.inputs.at(1);
      if (!is_plain_float(x) || !exponent.shape.empty() || exponent.elements != std::vector{2.0}) {
        return {};
      }
      return MapTerm{fmt::format("mul({0},{0})", operand(x))};
    }
    const bool does_arithmetic = !is_logic(node) && node.outputs[0].format != WAVECAST_BOOL;
    if (!std::ranges::all_of(node.inputs, does_arithmetic ? is_plain_float : fits_f32)) return {};
    return function_call(node);
  }

  MapTerm function_call(const NodeInfo& node) {
    const bool has_tensor = !std::ranges::all_of(node.inputs, is_scalar);
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueInfo& value : node.inputs) {
      inputs.push_back(has_tensor && is_scalar(value) ? constant(value.elements.at(0))
                                                      : operand(value));
    }
    if (node.op != "Min" && node.op != "Max") {
      return {fmt::format("{}({})", function_of(node), fmt::join(inputs, ","))};
    }
    std::string text = inputs[0];
    for (size_t i = 1; i < inputs.size(); ++i) {
      text = fmt::format("{}({},{})", function_of(node), text, inputs[i]);
    }
    return {text};
  }

  std::optional<MapTerm> per_tensor_term(const NodeInfo& node) {
    std::vector inputs{operand(node.inputs[0])};
    for (size_t i = 1; node.has_input(i); ++i) {
      if (node.inputs[i].elements.size() != 1) return {};
      inputs.push_back(constant(node.inputs[i].elements[0]));
    }
    return quantization_term(node, inputs);
  }

  std::map<std::string, std::string> expressions_;  // by the value's name
  std::vector<ValueInfo> tensors_;
  std::vector<std::pair<std::string, double>> constants_;
  MapTerm result_;
};

// Launches one kernel on one or two inputs. With more, as Min and Max may have, it launches the
// kernel again on the result so far and each further input.
Lowered apply_pairwise(std::string spec, std::vector<ValueInfo> inputs, const ValueInfo& output) {
  return {{std::move(spec)}, [values = std::move(inputs), output](ComputeContext& context) {
            std::vector operands{context.input(values[0])};
            for (size_t i = 1; i < values.size(); ++i) {
              if (operands.size() == 2) operands = {context.apply(0, operands)};
              operands.push_back(context.input(values[i]));
            }
            context.launch(0, operands, context.output(output, context.output_shape(0, operands)));
          }};
}

// Lowers one node to `cast` or `math`, which round once from any format. `map` passes through f32.
Lowering lower_directly(const NodeInfo& node) {
  if (!has_known_semantics(node)) return {};
  const ValueInfo& x = node.inputs[0];
  const ValueInfo& y = node.outputs[0];
  if (is_cast(node)) {
    const std::optional<MapTerm> term = cast_term(node, "");
    if (!term || (loses_infinity(node) && !is_integer(x))) return {};
    return apply_pairwise(fmt::format("cast from={} {}", x.type(), conversion_keys(*term, y)), {x},
                          y);
  }
  const bool needs_own_format =
      (is_integer(x) || x.format == WAVECAST_F64) && find_elementwise(node.op)->takes_any_format;
  const bool has_scalar = std::ranges::any_of(node.inputs, is_scalar);
  const bool is_min_or_max = node.op == "Min" || node.op == "Max";
  if (!needs_own_format &&
      (!is_plain_float(x) || is_logic(node) || node.op == "Pow" || has_scalar || is_min_or_max)) {
    return {};
  }
  const bool only_copies = is_min_or_max && node.inputs.size() == 1;
  return apply_pairwise(only_copies
                            ? fmt::format("cast from={0} to={0}", x.type())
                            : fmt::format("math fn={} from={}", function_of(node), x.type()),
                        node.inputs, y);
}

}  // namespace

bool is_elementwise(const std::string& op) { return find_elementwise(op) != nullptr; }

Lowering lower_elementwise(const Subgraph& subgraph) {
  if (subgraph.size() == 1) {
    if (Lowering direct = lower_directly(subgraph[0])) return direct;
  }
  MapBuilder builder;
  for (const NodeInfo& node : subgraph) {
    if (!builder.add(node, &node == &subgraph.back())) return {};
  }
  return builder.finish(subgraph.back().outputs[0]);
}

}  // namespace wavecast::ort
