#include "tools/verify/math_reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

namespace wavecast::verify {
namespace {

template <class Real>
struct Functions {
  using Function = Real (*)(Real, Real, Real);

  // The C library cannot tell sin(x) from a tiny x, nor tanh(x) from 1. Where its answer is an f32
  // or half of one, this moves it to the side that the exact value is on.
  static Real nudged(Real x, Real y, Real side) {
    const bool is_suspect = static_cast<float>(y) == y || static_cast<float>(2 * y) == 2 * y;
    return is_suspect && x != 0 && std::isfinite(x)
               ? std::nextafter(y, side * std::numeric_limits<Real>::infinity())
               : y;
  }
  static Real inward(Real x, Real y) { return nudged(x, y, y > 0 ? -1 : 1); }
  // For a function that never exceeds its operand, as the C library's may by a last bit.
  static Real within(Real x, Real y) { return inward(x, std::fabs(y) > std::fabs(x) ? x : y); }

  // Keeps a finite operand from giving an exact 0 or Inf.
  static Real limited(Real x, Real limit) {
    return std::isfinite(x) ? std::clamp(x, -limit, limit) : x;
  }

  static Real power(Real x, Real y) { return y == 1 ? nudged(x, y, x > 0 ? 1 : -1) : y; }

  static Real gated(Real x, Real gate) {
    if (std::isinf(x)) return x > 0 ? x : -Real{0};
    return nudged(x, x * gate, std::fabs(x) < 1 ? 1 : -1);
  }
  static Real logistic(Real x) { return 1 / (1 + std::exp(-limited(x, 300))); }

  static Real sum(Real a, Real b, bool down) {
    const Real s = down ? -(-a - b) : a + b;
    const Real error = std::fabs(a) > std::fabs(b) ? b - (s - a) : a - (s - b);
    if (!std::isfinite(s) || error == 0) return s;
    // Of the sum's two neighbours, the odd one is no rounding boundary.
    const Real other = std::nextafter(s, error * std::numeric_limits<Real>::infinity());
    return std::fmod(s / (other - s), 2) == 0 ? other : s;
  }

  static Real clamped(Real x) { return x > 0 ? std::min<Real>(x, 1) : 0; }
  static Real least(Real a, Real b) {
    return a < b || (a == b && std::signbit(a)) || std::isnan(b) ? a : b;
  }

  // NOLINTNEXTLINE(readability-function-cognitive-complexity): it is a table.
  template <bool Down>
  static const std::map<std::string_view, Function>& table() {
#define ENTRY(name, ...)                                                                          \
  {                                                                                               \
    name, []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z) -> Real { \
      return __VA_ARGS__;                                                                         \
    }                                                                                             \
  }
    static const std::map<std::string_view, Function> kTable{
        ENTRY("add", sum(x, y, Down)),
        ENTRY("sub", sum(x, -y, Down)),
        ENTRY("mul", x * y),
        ENTRY("div", x / y),
        ENTRY("fma", sum(x * y, z, Down)),
        ENTRY("add_clamped", clamped(sum(x, y, Down))),
        ENTRY("sub_clamped", clamped(sum(x, -y, Down))),
        ENTRY("mul_clamped", clamped(x * y)),
        ENTRY("fma_clamped", clamped(sum(x * y, z, Down))),
        ENTRY("neg", -x),
        ENTRY("abs", std::fabs(x)),
        ENTRY("min", least(x, y)),
        ENTRY("max", -least(-x, -y)),
        ENTRY("min_nan", std::isunordered(x, y) ? NAN : least(x, y)),
        ENTRY("max_nan", std::isunordered(x, y) ? NAN : -least(-x, -y)),
        ENTRY("eq", x == y),
        ENTRY("ne", x != y),
        ENTRY("lt", x < y),
        ENTRY("le", x <= y),
        ENTRY("gt", x > y),
        ENTRY("ge", x >= y),
        ENTRY("isnan", std::isnan(x)),
        ENTRY("isinf", std::isinf(x)),
        ENTRY("exp", power(x, std::exp(limited(x, 300)))),
        ENTRY("exp2", power(x, std::exp2(limited(x, 300)))),
        ENTRY("exp10", power(x, std::pow(Real{10}, limited(x, 100)))),
        ENTRY("log", std::log(x)),
        ENTRY("log2", std::log2(x)),
        ENTRY("log10", std::log10(x)),
        ENTRY("sin", within(x, std::sin(x))),
        ENTRY("cos", inward(x, std::cos(x))),
        ENTRY("tanh", within(x, std::tanh(x))),
        ENTRY("erf", inward(x, std::erf(x))),
        ENTRY("sqrt", std::sqrt(x)),
        ENTRY("rsqrt", 1 / std::sqrt(x)),
        ENTRY("rcp", 1 / x),
        ENTRY("floor", std::floor(x)),
        ENTRY("ceil", std::ceil(x)),
        ENTRY("trunc", std::trunc(x)),
        ENTRY("rint", std::rint(x)),
        ENTRY("round", std::round(x)),
        ENTRY("sigmoid", nudged(x, logistic(x), !std::signbit(x) && x < 1 ? 1 : -1)),
        ENTRY("silu", gated(limited(x, x < 0 ? 300 : x), logistic(x))),
        ENTRY("gelu", gated(limited(x, x < 0 ? 30 : x),
                            std::erfc(-limited(x, 30) / std::numbers::sqrt2_v<Real>) / 2)),
        ENTRY("gelu_tanh", gated(limited(x, x < 0 ? 30 : x),
                                 logistic(std::sqrt(8 / std::numbers::pi_v<Real>) *
                                          (x + static_cast<Real>(0.044715L) * x * x * x)))),
        ENTRY("relu", std::isnan(x) || x > 0 ? x : 0),
    };
#undef ENTRY
    return kTable;
  }
};

}  // namespace

template <class Real>
MathReference<Real>::MathReference(std::string_view name, Round round)
    : function_((round == Round::down ? Functions<Real>::template table<true>()
                                      : Functions<Real>::template table<false>())
                    .at(name)) {}

template class MathReference<double>;
template class MathReference<long double>;

bool is_approximate_in_f32(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tanh", "erf", "rsqrt",
       "sigmoid", "silu", "gelu", "gelu_tanh"});
  return std::ranges::count(kNames, name) > 0;
}

double ulps_of_f32(double result, double exact) {
  if (std::isnan(result) || std::isnan(exact)) {
    return std::isnan(result) == std::isnan(exact) ? 0 : INFINITY;
  }
  if (std::signbit(result) != std::signbit(exact)) return INFINITY;
  const double size = std::min(std::fabs(exact), 0x1p128);
  // Without its mantissa, a double is the power of two under it.
  const auto binade =
      std::bit_cast<double>(std::bit_cast<uint64_t>(size) & (uint64_t{0x7FF} << 52));
  return std::fabs(std::min(std::fabs(result), 0x1p128) - size) /
         std::clamp(binade, 0x1p-126, 0x1p127) * 0x1p23;
}

}  // namespace wavecast::verify
