#include "runtime/ops/math.h"

#include <fmt/format.h>

#include "jit/error.h"
#include "runtime/ops/elementwise.h"

namespace wavecast::runtime::math {
namespace {

constexpr std::array<Key, kOwnKeys + 1> kKeys = {{
    {"from", KeyType::narrow_format, false,
     "the inputs' format; 'all' is the floats of up to 32 bits"},
    {"to", KeyType::narrow_format, false,
     "default: bool for a comparison, else the inputs' format, or f32 if they differ"},
    elementwise::kRoundKey,
    elementwise::kSaturateKey,
    elementwise::kFromPackedKey,
    elementwise::kToPackedKey,
    elementwise::kPortableKey,
    {"fn", KeyType::choice, true, "the function, such as exp or add", kMathFunctionNames},
}};

constexpr auto kInputs = std::to_array<TensorDeclaration>({
    {"x", ShapeRule::broadcast, "the first operand", elementwise::input_format, false},
    {"y", ShapeRule::broadcast, "the second, if the function has one", elementwise::input_format},
    {"z", ShapeRule::broadcast, "the third", elementwise::input_format},
});

std::vector<std::string> named_inputs(const Spec& spec) {
  std::vector<std::string> names{"x", "y", "z"};
  names.resize(function_of(spec).arity);
  return names;
}

// Those that integers and f64 have too.
constexpr auto kPlainFunctions = std::to_array<std::string_view>(
    {"add", "sub", "mul", "div", "neg", "abs", "min", "max", "min_nan", "max_nan", "relu", "eq",
     "ne", "lt", "le", "gt", "ge"});

void settle_plain(Spec& spec, Dtype from) {
  const MathFunction& function = function_of(spec);
  const Dtype to = function.result == Result::truth ? Dtype::boolean : from;
  if (spec.get(kTo, to) != to) {
    reject("{} of {} gives {}: cast that to {}", function.name, name_of(from), name_of(to),
           name_of(spec.get<Dtype>(kTo)));
  }
  if (spec.get<bool>(kSaturate) || spec.get(kRound, Round::nearest_even) != Round::nearest_even) {
    reject("math on {} has no choice of rounding or saturation", name_of(from));
  }
  spec.operands().clear();
  spec.set(kFrom, from);
  spec.set(kTo, to);
  spec.set(kSaturate, false);
  elementwise::settle_keys(spec);
  spec.unset(kRound);
}

void check_format(std::string_view key, std::optional<Dtype> dtype) {
  if (!dtype) reject("{} cannot be a scalar: pass a tensor with no axes, or use map", key);
  if (!is_narrow(*dtype)) {
    reject(
        "{} is {}, but only basic arithmetic and comparisons take other formats than floats of up "
        "to 32 bits, and then one for all: cast it, or use map, which computes in f32",
        key, name_of(*dtype));
  }
}

void normalise(Spec& spec) {
  const Result result = function_of(spec).result;
  elementwise::name_operands(spec, named_inputs(spec));
  const Dtype from = elementwise::common_format(spec);
  if (!is_narrow(from) && from != Dtype::boolean &&
      std::ranges::count(kPlainFunctions, function_of(spec).name) > 0 &&
      std::ranges::all_of(spec.operands(),
                          [](const OperandWord& each) { return each.dtype.has_value(); })) {
    settle_plain(spec, from);
    return;
  }
  bool mixed = false;
  for (const OperandWord& operand : spec.operands()) {
    check_format(operand.name, operand.dtype);
    mixed |= operand.dtype != from;
  }
  if (!mixed) {
    spec.operands().clear();
    spec.set(kFrom, from);
  }
  const Dtype to = spec.get(kTo, result == Result::truth ? Dtype::boolean : from);
  if (result != Result::truth) check_format("the result", to);
  spec.set(kTo, to);
  // A function that only picks or tidies its operand has nothing to round, and keeps an Inf.
  const bool is_exact = result == Result::exact && to == from && to != Dtype::tf32;
  if (is_exact) spec.set(kSaturate, spec.get(kSaturate, false));
  elementwise::settle_keys(spec);
  if (is_exact || result == Result::truth) spec.unset(kRound);
}

void stages(const Spec& spec, codegen::Graph& graph) {
  const MathFunction& function = function_of(spec);
  const Dtype from = elementwise::common_format(spec);
  const auto to = spec.get<Dtype>(kTo);
  // Inputs of several formats meet in f32.
  std::vector<codegen::Value> arguments;
  std::vector<std::string> packs;
  for (const std::string& name : named_inputs(spec)) {
    const codegen::Tensor input = graph.input(name);
    packs.push_back(codegen::pack_source(format_of(from).bits, arguments.size()));
    arguments.push_back(spec.has(kFrom) ? load_codes(graph, input) : read(graph, input));
  }
  std::string call;
  if (is_narrow(from)) {
    graph.include_library("evaluate.h");
    graph.include(fmt::format("math/{}", function.header));
    const bool is_stochastic = graph.interface.is_stochastic;
    call = fmt::format(
        "evaluate<math::{}, {}, {}, kLanes>({}, {})", function.type, codegen::dtype_source(from),
        rounding_source(graph, to, elementwise::rounding_of(spec)),
        is_stochastic ? fmt::format("${}", arguments.size()) : "{}", fmt::join(packs, ", "));
    if (is_stochastic) arguments.push_back(graph.random(codegen::Level::pack));
  } else {
    graph.include_library("math/plain.h");
    call =
        fmt::format("evaluate_plainly<math::{}, {}, {}, kLanes>({})", function.type,
                    codegen::dtype_source(from), codegen::dtype_source(to), fmt::join(packs, ", "));
  }
  if (function.is_costly()) graph.mark_costly();
  store_codes(graph, graph.output("x"),
              library_call(graph, codegen::codes_type(format_of(to).bits), call, arguments));
}

}  // namespace

constinit const Op kOp = {.name = "math",
                          .help = "a function of the inputs x, y and z, correctly rounded",
                          .keys = kKeys,
                          .operand_help = "the format of x, y or z alone, as in y=f32",
                          .inputs = kInputs,
                          .outputs = elementwise::kOneOutput,
                          .normalise_keys = normalise,
                          .stages = stages,
                          .named_inputs = named_inputs};

}  // namespace wavecast::runtime::math
