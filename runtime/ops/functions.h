// The functions that `math` and `map` offer.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace wavecast::runtime {

enum class Result : uint8_t {
  rounded,
  exact,  // a value of the operands' own format
  truth,
};

struct MathFunction {
  std::string_view name;
  size_t arity;
  Result result;
  std::string_view header;  // in wavecast/math/
  std::string_view type;    // in wavecast::math

  [[nodiscard]] constexpr bool is_costly() const {
    return result == Result::rounded && header != "arithmetic.h";
  }
};

inline constexpr auto kMathFunctions = std::to_array<MathFunction>({
    {"add", 2, Result::rounded, "arithmetic.h", "Add"},
    {"sub", 2, Result::rounded, "arithmetic.h", "Sub"},
    {"mul", 2, Result::rounded, "arithmetic.h", "Mul"},
    {"div", 2, Result::rounded, "arithmetic.h", "Div"},
    {"fma", 3, Result::rounded, "arithmetic.h", "Fma"},
    {"add_clamped", 2, Result::rounded, "arithmetic.h", "Clamped<math::Add>"},
    {"sub_clamped", 2, Result::rounded, "arithmetic.h", "Clamped<math::Sub>"},
    {"mul_clamped", 2, Result::rounded, "arithmetic.h", "Clamped<math::Mul>"},
    {"fma_clamped", 3, Result::rounded, "arithmetic.h", "Clamped<math::Fma>"},
    {"neg", 1, Result::exact, "order.h", "Neg"},
    {"abs", 1, Result::exact, "order.h", "Abs"},
    {"min", 2, Result::exact, "order.h", "Min"},
    {"max", 2, Result::exact, "order.h", "Max"},
    {"min_nan", 2, Result::exact, "order.h", "MinNan"},
    {"max_nan", 2, Result::exact, "order.h", "MaxNan"},
    {"eq", 2, Result::truth, "order.h", "Eq"},
    {"ne", 2, Result::truth, "order.h", "Ne"},
    {"lt", 2, Result::truth, "order.h", "Lt"},
    {"le", 2, Result::truth, "order.h", "Le"},
    {"gt", 2, Result::truth, "order.h", "Gt"},
    {"ge", 2, Result::truth, "order.h", "Ge"},
    {"isnan", 1, Result::truth, "order.h", "IsNan"},
    {"isinf", 1, Result::truth, "order.h", "IsInf"},
    {"exp", 1, Result::rounded, "exp.h", "Exp"},
    {"exp2", 1, Result::rounded, "exp.h", "Exp2"},
    {"exp10", 1, Result::rounded, "exp.h", "Exp10"},
    {"log", 1, Result::rounded, "log.h", "Log"},
    {"log2", 1, Result::rounded, "log.h", "Log2"},
    {"log10", 1, Result::rounded, "log.h", "Log10"},
    {"sin", 1, Result::rounded, "trig.h", "Sin"},
    {"cos", 1, Result::rounded, "trig.h", "Cos"},
    {"tanh", 1, Result::rounded, "logistic.h", "Tanh"},
    {"erf", 1, Result::rounded, "erf.h", "Erf"},
    {"sqrt", 1, Result::rounded, "root.h", "Sqrt"},
    {"rsqrt", 1, Result::rounded, "root.h", "Rsqrt"},
    {"rcp", 1, Result::rounded, "arithmetic.h", "Rcp"},
    {"floor", 1, Result::exact, "whole.h", "Floor"},
    {"ceil", 1, Result::exact, "whole.h", "Ceil"},
    {"trunc", 1, Result::exact, "whole.h", "Trunc"},
    {"rint", 1, Result::exact, "whole.h", "Rint"},
    {"round", 1, Result::exact, "whole.h", "RoundAway"},
    {"sigmoid", 1, Result::rounded, "logistic.h", "Sigmoid"},
    {"silu", 1, Result::rounded, "logistic.h", "Silu"},
    {"gelu", 1, Result::rounded, "erf.h", "Gelu"},
    {"gelu_tanh", 1, Result::rounded, "logistic.h", "GeluTanh"},
    {"relu", 1, Result::exact, "order.h", "Relu"},
});

inline constexpr auto kMathFunctionNames = [] {
  std::array<std::string_view, kMathFunctions.size()> names;
  std::ranges::transform(kMathFunctions, names.begin(), &MathFunction::name);
  return names;
}();

// Null if there is none.
inline const MathFunction* find_math_function(std::string_view name) {
  const auto* found = std::ranges::find(kMathFunctions, name, &MathFunction::name);
  return found == kMathFunctions.end() ? nullptr : found;
}

}  // namespace wavecast::runtime
