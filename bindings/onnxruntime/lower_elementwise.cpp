// Elementwise nodes and casts: one alone as `math` or `cast`, and several as one `map`.
#include <fmt/format.h>

#include <algorithm>

#include "lowering.h"

namespace wavecast::ort {
namespace {

// Of map's tensors, and of its scalars.
constexpr size_t kMaxOperands = 16;
// A value that is used twice is spelled twice. This keeps within map's limits of steps and depth.
constexpr size_t kMaxExpression = 900;

struct Operator {
  const char* function;
  int oldest_version;  // before it, the rules were others
  bool takes_any_format = false;
};

const std::map<std::string, Operator>& operators() {
  static const std::map<std::string, Operator> kTable{{"Add", {"add", 7, true}},
                                                      {"Sub", {"sub", 7, true}},
                                                      {"Mul", {"mul", 7, true}},
                                                      {"Div", {"div", 7, true}},
                                                      {"Neg", {"neg", 6, true}},
                                                      {"Abs", {"abs", 6, true}},
                                                      {"Relu", {"relu", 6, true}},
                                                      {"Min", {"min_nan", 6, true}},
                                                      {"Max", {"max_nan", 6, true}},
                                                      {"Equal", {"eq", 7, true}},
                                                      {"Less", {"lt", 7, true}},
                                                      {"Greater", {"gt", 7, true}},
                                                      {"LessOrEqual", {"le", 12, true}},
                                                      {"GreaterOrEqual", {"ge", 12, true}},
                                                      {"Exp", {"exp", 6}},
                                                      {"Log", {"log", 6}},
                                                      {"Sqrt", {"sqrt", 6}},
                                                      {"Tanh", {"tanh", 6}},
                                                      {"Sin", {"sin", 7}},
                                                      {"Cos", {"cos", 7}},
                                                      {"Sigmoid", {"sigmoid", 6}},
                                                      {"Erf", {"erf", 9}},
                                                      {"Gelu", {"gelu", 20}},
                                                      {"Reciprocal", {"rcp", 6}},
                                                      {"Floor", {"floor", 6}},
                                                      {"Ceil", {"ceil", 6}},
                                                      {"Round", {"rint", 11}},
                                                      {"IsNaN", {"isnan", 9}},
                                                      {"Not", {"not", 1}},
                                                      {"And", {"and", 7}},
                                                      {"Or", {"or", 7}},
                                                      {"Where", {"where", 9}},
                                                      {"Pow", {"", 7}},
                                                      {"Cast", {"", 6}},
                                                      {"CastLike", {"", 15}}};
  return kTable;
}

bool has_known_rules(const Node& node) {
  return operators().contains(node.op) && node.version >= operators().at(node.op).oldest_version;
}

bool is_scalar(const Value& value) { return value.is_constant && value.shape.empty(); }

bool is_cast(const Node& node) { return node.op == "Cast" || node.op == "CastLike"; }
bool is_quantization(const Node& node) {
  return node.op == "QuantizeLinear" || node.op == "DequantizeLinear";
}
bool is_logic(const Node& node) {
  return node.op == "Not" || node.op == "And" || node.op == "Or" || node.op == "Where";
}

std::string function_of(const Node& node) {
  return node.text("approximate", "none") == "tanh" ? "gelu_tanh"
                                                    : operators().at(node.op).function;
}

// Until opset 24, saturating made NaN of an Inf in the fnuz formats.
bool loses_infinity(const Node& cast) {
  const wavecast_format to = cast.outputs[0].format;
  return cast.version < 24 && cast.integer("saturate", 1) != 0 &&
         (to == WAVECAST_E4M3FNUZ || to == WAVECAST_E5M2FNUZ);
}

std::optional<Term> cast_term(const Node& cast, const std::string& x) {
  const Value& to = cast.outputs[0];
  Term term{.text = loses_infinity(cast) ? fmt::format("where(isinf({0}),nan,{0})", x) : x};
  // Integers wrap. Only those of under 8 bits round to nearest.
  if (is_integer(to) && bits_of(to) >= 8) term.round = "toward_zero";
  if (!is_integer(to) && bits_of(to) == 8) term.saturate = cast.integer("saturate", 1) != 0;
  if (to.format == WAVECAST_E8M0) {
    const std::string mode = cast.text("round_mode", "up");
    if (mode != "up" && mode != "down" && mode != "nearest") return {};
    term.round = mode == "nearest" ? "nearest_away" : mode;
  }
  return term;
}

std::string keys_of(const Term& term, const Value& to) {
  return fmt::format("to={} round={} saturate={}", to.type(), term.round, term.saturate);
}

// The term as a step inside an expression, which has to round as the node's own output would.
std::optional<std::string> rounded(const Term& term, const Value& to) {
  if (!fits_f32(to) || to.format == WAVECAST_E8M0) return {};
  if (to.format == WAVECAST_F32) return term.text;
  const bool needs_rint = is_integer(to) && term.round == "nearest_even";
  return fmt::format("{}{}({}({}))", to.type(), term.saturate ? "" : "_nosat",
                     needs_rint ? "rint" : "", term.text);
}

// The spec of a map, and what to pass it.
class Chain {
 public:
  bool add(const Node& node, bool is_last) {
    const std::optional<Term> term = term_of(node);
    if (!term || term->text.size() > kMaxExpression) return false;
    if (is_last) {
      result_ = *term;
      return std::max(tensors_.size(), constants_.size()) <= kMaxOperands;
    }
    const std::optional<std::string> text = rounded(*term, node.outputs[0]);
    if (text) texts_[node.outputs[0].name] = *text;
    return text.has_value();
  }

  [[nodiscard]] Lowered finish(const Value& output) const {
    std::string spec = fmt::format("map expr='{}' {}", result_.text, keys_of(result_, output));
    // map takes its tensors in the order in which the expression names them.
    std::map<size_t, Value> by_place;
    for (const Value& tensor : tensors_) {
      spec += fmt::format(" {}={}", texts_.at(tensor.name), tensor.type());
      by_place[result_.text.find(texts_.at(tensor.name))] = tensor;
    }
    for (const auto& [name, value] : constants_) spec += fmt::format(" {}=scalar", name);
    return {{spec}, [by_place, constants = constants_, output](Run& run) {
              std::vector<Array> inputs;
              inputs.reserve(by_place.size());
              for (const auto& [place, tensor] : by_place) inputs.push_back(run.input(tensor));
              std::vector<wavecast_scalar> scalars;
              scalars.reserve(constants.size());
              for (const auto& [name, value] : constants) {
                scalars.push_back(scalar(name.c_str(), value));
              }
              run.launch(0, inputs, run.output(output, run.shape_of(0, inputs)), scalars);
            }};
  }

 private:
  // A constant is passed by value, so that other values need no other kernel.
  std::string constant(double value) {
    return constants_.emplace_back(fmt::format("S{:02}", constants_.size()), value).first;
  }

  std::string operand(const Value& value) {
    if (!texts_.contains(value.name)) {
      texts_[value.name] = fmt::format("T{:02}", tensors_.size());
      tensors_.push_back(value);
    }
    return texts_.at(value.name);
  }

  std::optional<Term> term_of(const Node& node) {
    if (is_quantization(node)) return per_tensor_term(node);
    if (!has_known_rules(node)) return {};
    const Value& x = node.inputs[0];
    if (is_cast(node)) {
      return fits_f32(x) || node.outputs[0].format == WAVECAST_F32 ? cast_term(node, operand(x))
                                                                   : std::nullopt;
    }
    if (node.op == "Pow") {
      const Value& exponent = node.inputs.at(1);
      if (!is_plain_float(x) || !exponent.shape.empty() || exponent.elements != std::vector{2.0}) {
        return {};
      }
      return Term{fmt::format("mul({0},{0})", operand(x))};
    }
    const bool does_arithmetic = !is_logic(node) && node.outputs[0].format != WAVECAST_BOOL;
    if (!std::ranges::all_of(node.inputs, does_arithmetic ? is_plain_float : fits_f32)) return {};
    return call(node);
  }

  Term call(const Node& node) {
    const bool has_tensor = !std::ranges::all_of(node.inputs, is_scalar);
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value& value : node.inputs) {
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

  std::optional<Term> per_tensor_term(const Node& node) {
    std::vector inputs{operand(node.inputs[0])};
    for (size_t i = 1; node.has_input(i); ++i) {
      if (node.inputs[i].elements.size() != 1) return {};
      inputs.push_back(constant(node.inputs[i].elements[0]));
    }
    return quantization_term(node, inputs);
  }

  std::map<std::string, std::string> texts_;  // by the value's name
  std::vector<Value> tensors_;
  std::vector<std::pair<std::string, double>> constants_;
  Term result_;
};

// Applies the kernel to the first few inputs, and then to its result and each of the others.
Lowered fold(std::string spec, std::vector<Value> inputs, const Value& output) {
  return {{std::move(spec)}, [values = std::move(inputs), output](Run& run) {
            std::vector operands{run.input(values[0])};
            for (size_t i = 1; i < values.size(); ++i) {
              if (operands.size() == 2) operands = {run.apply(0, operands)};
              operands.push_back(run.input(values[i]));
            }
            run.launch(0, operands, run.output(output, run.shape_of(0, operands)));
          }};
}

// These round once from any format, where map would pass through f32.
Lowering lower_directly(const Node& node) {
  if (!has_known_rules(node)) return {};
  const Value& x = node.inputs[0];
  const Value& y = node.outputs[0];
  if (is_cast(node)) {
    const std::optional<Term> term = cast_term(node, "");
    if (!term || (loses_infinity(node) && !is_integer(x))) return {};
    return fold(fmt::format("cast from={} {}", x.type(), keys_of(*term, y)), {x}, y);
  }
  const bool is_wide =
      (is_integer(x) || x.format == WAVECAST_F64) && operators().at(node.op).takes_any_format;
  const bool has_scalar = std::ranges::any_of(node.inputs, is_scalar);
  const bool is_extreme = node.op == "Min" || node.op == "Max";
  if (!is_wide &&
      (!is_plain_float(x) || is_logic(node) || node.op == "Pow" || has_scalar || is_extreme)) {
    return {};
  }
  const bool only_copies = is_extreme && node.inputs.size() == 1;
  return fold(only_copies ? fmt::format("cast from={0} to={0}", x.type())
                          : fmt::format("math fn={} from={}", function_of(node), x.type()),
              node.inputs, y);
}

}  // namespace

bool is_elementwise(const std::string& op) { return operators().contains(op); }

Lowering lower_elementwise(const Part& part) {
  if (part.size() == 1) {
    if (Lowering direct = lower_directly(part[0])) return direct;
  }
  Chain chain;
  for (const Node& node : part) {
    if (!chain.add(node, &node == &part.back())) return {};
  }
  return chain.finish(part.back().outputs[0]);
}

}  // namespace wavecast::ort
