// C's math library in users' kernels, against the host's in long double.
#include <fmt/format.h>

#include <climits>
#include <cmath>

#include "tools/verify/library/checks.h"
#include "tools/verify/library/expressions.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

using CFunction = long double (*)(long double, long double);

struct CMathRow {
  const char* name;
  int operands;
  double double_ulps;  // the bounds of docs/familiar-names.md; a float's is 1 if this is not 0
  CFunction exact;
};

#define UNARY(name, ulps)                                                   \
  CMathRow {                                                                \
    #name, 1, ulps, [](long double x, long double) { return std::name(x); } \
  }
#define BINARY(name, ulps)                                                       \
  CMathRow {                                                                     \
    #name, 2, ulps, [](long double x, long double y) { return std::name(x, y); } \
  }

// clang-format off
constexpr std::array kCMathRows{
    UNARY(exp, 1),   UNARY(exp2, 1),  UNARY(log, 1),   UNARY(log2, 1),  UNARY(log10, 1), 
    UNARY(cbrt, 1),  UNARY(expm1, 4), UNARY(log1p, 4), UNARY(sin, 4),   UNARY(cos, 4),   UNARY(tan, 4),
    UNARY(sinh, 4),  UNARY(cosh, 4),  UNARY(tanh, 4),  UNARY(asinh, 4), UNARY(acosh, 4), UNARY(atanh, 4),
    UNARY(asin, 4),  UNARY(acos, 4),  UNARY(atan, 4),  UNARY(erf, 4),   UNARY(erfc, 8),  BINARY(atan2, 4),
    BINARY(hypot, 4), BINARY(pow, 256), BINARY(fmod, 0), UNARY(floor, 0), UNARY(ceil, 0), UNARY(trunc, 0),
    UNARY(rint, 0),  UNARY(nearbyint, 0), UNARY(round, 0), UNARY(fabs, 0),
    CMathRow{"exp10", 1, 1, [](long double x, long double) { return std::pow(10.0L, x); }},
    CMathRow{"rsqrt", 1, 4, [](long double x, long double) { return 1 / std::sqrt(x); }}};
// clang-format on
#undef BINARY
#undef UNARY

// The cases for operands `first` and `second` of one type.
template <class Real>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): it is a flat list of lambdas.
std::vector<ExpressionCase> c_math_cases(Real Operands::* first, Real Operands::* second) {
  constexpr bool kIsDouble = std::is_same_v<Real, double>;
  const Dtype dtype = kIsDouble ? Dtype::f64 : Dtype::f32;
  std::vector<ExpressionCase> cases;
  // In `form`, {0} is the names' suffix, and {1} and {2} are the operands.
  const auto add = [&](const std::string& form, Dtype result, CFunction exact, double ulps = 0) {
    const bool is_periodic =
        form.starts_with("sin{") || form.starts_with("cos{") || form.starts_with("tan{");
    cases.push_back({kIsDouble ? fmt::format(fmt::runtime(form), "", "x", "y")
                               : fmt::format(fmt::runtime(form), "f", "f", "g"),
                     result,
                     [=](const ThreadOperands& in) {
                       const bool is_too_large = is_periodic && std::fabs(in.*first) >= 0x1p128;
                       return is_too_large ? NAN : exact(in.*first, in.*second);
                     },
                     kIsDouble ? ulps : std::min(ulps, 1.0)});
  };
  for (const CMathRow& row : kCMathRows) {
    add(std::string(row.name) + (row.operands == 1 ? "{0}({1})" : "{0}({1}, {2})"), dtype,
        row.exact, row.double_ulps);
  }
  // The lambdas' parameters are long doubles.
  add("copysign({1}, Real(-2))", dtype, [](auto x, auto) { return -std::fabs(x); });
  add("std::fmax({1}, Real(1)) - fmin({2}, Real(-1))", dtype, [](auto x, auto y) -> long double {
    return static_cast<Real>(std::fmax(x, 1)) - static_cast<Real>(std::fmin(y, -1));
  });
  add("std::fma({1}, {2}, {1})", dtype, [](auto x, auto y) -> long double {
    return std::fma(static_cast<Real>(x), static_cast<Real>(y), static_cast<Real>(x));
  });
  add("sqrt{0}({1})", dtype,
      [](auto x, auto) -> long double { return std::sqrt(static_cast<Real>(x)); });
  add("std::abs({1})", dtype, [](auto x, auto) { return std::fabs(x); });
  add("ldexp{0}({1}, -130)", dtype, [](auto x, auto) { return std::ldexp(x, -130); });
  add("scalbn{0}({1}, 1000)", dtype, [](auto x, auto) { return std::ldexp(x, 1000); });
  add("std::pow({1}, 3)", dtype, [](auto x, auto) { return x * x * x; }, 1);
  add("lrint{0}({1})", Dtype::i64,
      [](auto x, auto) { return rounded_to(Dtype::i64, x, Round::nearest_even, true); });
  add("llround{0}({1})", Dtype::i64,
      [](auto x, auto) { return rounded_to(Dtype::i64, x, Round::nearest_away, true); });
  add("ilogb{0}({1})", Dtype::i32, [](auto x, auto) -> long double {
    return x == 0 || std::isnan(x) ? INT_MIN : std::ilogb(x);
  });
  add("isfinite({1}) + 2 * std::isnan({1}) + 4 * std::isinf({1}) + 8 * (signbit({1}) && {1} == "
      "{1})",
      Dtype::i32, [](auto x, auto) -> long double {
        return std::isnan(x) ? 2 : (std::isinf(x) ? 4 : 1) + (std::signbit(x) ? 8 : 0);
      });
  add("(frexp{0}({1}, (int*)cell))", dtype, [](auto x, auto) {
    int power = 0;
    return std::frexp(x, &power);
  });
  add("(int)*cell", Dtype::i32, [](auto x, auto) -> long double {
    return x != 0 && std::isfinite(x) ? std::ilogb(x) + 1 : 0;
  });
  add("modf{0}({1}, &own.{1})", dtype, [](auto x, auto) { return std::modf(x, &x); });
  add("own.{1}", dtype, [](auto x, auto) { return std::trunc(x); });
  add(
      "(sincos{0}(fmod({1}, Real(9)), &own.{1}, &own.{2}), own.{1})", dtype,
      [](auto x, auto) { return std::sin(std::fmod(x, 9)); }, 4);
  add("own.{2}", dtype, [](auto x, auto) { return std::cos(std::fmod(x, 9)); }, 4);
  return cases;
}

constexpr std::string_view kCMathIncludes = R"(#include <cmath>
static_assert(sizeof(pow(1.0f, 2)) == 4 && sizeof(std::pow(1.0f, 2.0)) == 8 && sizeof(sqrt(2)) == 8);
static_assert(sizeof(exp(1.0f)) == 4 && sizeof(fma(1.0f, 2.0f, 3.0)) == 8 && sizeof(abs(-1)) == 4);
static_assert(INT32_MIN + INT32_MAX == -1 && UINT64_MAX + 1 == 0 && -INFINITY < -DBL_MAX);
enum { kWidth = 64 };
static_assert(sizeof(sqrt(kWidth)) == 8 && sizeof(std::abs(half())) == 4 && sizeof(std::expf(1)) == 4);
using Real = )";

}  // namespace

std::vector<Check> c_math_checks() {
  constexpr size_t kBlocks = 16;
  return {expression_check("c_math_f32", fmt::format("{}float;", kCMathIncludes), "C's functions",
                           c_math_cases(&Operands::f, &Operands::g), kBlocks),
          expression_check("c_math_f64", fmt::format("{}double;", kCMathIncludes), "C's functions",
                           c_math_cases(&Operands::x, &Operands::y), kBlocks)};
}

}  // namespace wavecast::verify
