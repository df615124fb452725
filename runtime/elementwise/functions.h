// The functions that `math` and `map` offer.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace wavecast::runtime {

// What kind of value a function returns.
enum class ResultKind : uint8_t {
  rounded,  // a real number that has to be rounded
  exact,    // a value that the operands' own format holds
  truth,    // 1 or 0
};

struct MathFunction {
  std::string_view name;
  size_t arity;
  ResultKind result;
  std::string_view header;  // in wavecast/math/
  std::string_view type;    // in wavecast::math

  // True if a table lookup would be faster on the CPU: see Graph::mark_costly.
  [[nodiscard]] constexpr bool is_costly() const {
    return result == ResultKind::rounded && header != "arithmetic.h";
  }
};

inline constexpr auto kMathFunctions = std::to_array<MathFunction>({
    {"add", 2, ResultKind::rounded, "arithmetic.h", "Add"},
    {"sub", 2, ResultKind::rounded, "arithmetic.h", "Sub"},
    {"mul", 2, ResultKind::rounded, "arithmetic.h", "Mul"},
    {"div", 2, ResultKind::rounded, "arithmetic.h", "Div"},
    {"fma", 3, ResultKind::rounded, "arithmetic.h", "Fma"},
    {"add_clamped", 2, ResultKind::rounded, "arithmetic.h", "Clamped<math::Add>"},
    {"sub_clamped", 2, ResultKind::rounded, "arithmetic.h", "Clamped<math::Sub>"},
    {"mul_clamped", 2, ResultKind::rounded, "arithmetic.h", "Clamped<math::Mul>"},
    {"fma_clamped", 3, ResultKind::rounded, "arithmetic.h", "Clamped<math::Fma>"},
    {"neg", 1, ResultKind::exact, "order.h", "Neg"},
    {"abs", 1, ResultKind::exact, "order.h", "Abs"},
    {"min", 2, ResultKind::exact, "order.h", "Min"},
    {"max", 2, ResultKind::exact, "order.h", "Max"},
    {"min_nan", 2, ResultKind::exact, "order.h", "MinNan"},
    {"max_nan", 2, ResultKind::exact, "order.h", "MaxNan"},
    {"eq", 2, ResultKind::truth, "order.h", "Eq"},
    {"ne", 2, ResultKind::truth, "order.h", "Ne"},
    {"lt", 2, ResultKind::truth, "order.h", "Lt"},
    {"le", 2, ResultKind::truth, "order.h", "Le"},
    {"gt", 2, ResultKind::truth, "order.h", "Gt"},
    {"ge", 2, ResultKind::truth, "order.h", "Ge"},
    {"isnan", 1, ResultKind::truth, "order.h", "IsNan"},
    {"isinf", 1, ResultKind::truth, "order.h", "IsInf"},
    {"exp", 1, ResultKind::rounded, "exp.h", "Exp"},
    {"exp2", 1, ResultKind::rounded, "exp.h", "Exp2"},
    {"exp10", 1, ResultKind::rounded, "exp.h", "Exp10"},
    {"log", 1, ResultKind::rounded, "log.h", "Log"},
    {"log2", 1, ResultKind::rounded, "log.h", "Log2"},
    {"log10", 1, ResultKind::rounded, "log.h", "Log10"},
    {"sin", 1, ResultKind::rounded, "trig.h", "Sin"},
    {"cos", 1, ResultKind::rounded, "trig.h", "Cos"},
    {"tanh", 1, ResultKind::rounded, "logistic.h", "Tanh"},
    {"erf", 1, ResultKind::rounded, "erf.h", "Erf"},
    {"sqrt", 1, ResultKind::rounded, "root.h", "Sqrt"},
    {"rsqrt", 1, ResultKind::rounded, "root.h", "Rsqrt"},
    {"rcp", 1, ResultKind::rounded, "arithmetic.h", "Rcp"},
    {"floor", 1, ResultKind::exact, "whole.h", "Floor"},
    {"ceil", 1, ResultKind::exact, "whole.h", "Ceil"},
    {"trunc", 1, ResultKind::exact, "whole.h", "Trunc"},
    {"rint", 1, ResultKind::exact, "whole.h", "Rint"},
    {"round", 1, ResultKind::exact, "whole.h", "RoundAway"},
    {"sigmoid", 1, ResultKind::rounded, "logistic.h", "Sigmoid"},
    {"silu", 1, ResultKind::rounded, "logistic.h", "Silu"},
    {"gelu", 1, ResultKind::rounded, "erf.h", "Gelu"},
    {"gelu_tanh", 1, ResultKind::rounded, "logistic.h", "GeluTanh"},
    {"relu", 1, ResultKind::exact, "order.h", "Relu"},
});

inline constexpr auto kMathFunctionNames = [] {
  std::array<std::string_view, kMathFunctions.size()> names;
  std::ranges::transform(kMathFunctions, names.begin(), &MathFunction::name);
  return names;
}();

// Returns null for an unknown name.
inline const MathFunction* find_math_function(std::string_view name) {
  const auto* found = std::ranges::find(kMathFunctions, name, &MathFunction::name);
  return found == kMathFunctions.end() ? nullptr : found;
}

}  // namespace wavecast::runtime
