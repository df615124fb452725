#include "tools/verify/math_reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.h"

namespace wavecast::verify {
namespace {

template <class Real>
struct ExactFunctions {
  using Function = Real (*)(Real, Real, Real);
  struct Entry {
    std::string_view name;
    Function function;
  };

  // The C library rounds sin(x) to x for a tiny x, and tanh(x) to 1 for a large x. If its result y
  // is an f32, or half of one, y may be a rounding boundary that the exact value is not on. So y
  // moves one step in the direction of `side`, where the exact value lies.
  static Real off_boundary(Real x, Real y, Real side) {
    const bool is_boundary = static_cast<float>(y) == y || static_cast<float>(2 * y) == 2 * y;
    return is_boundary && x != 0 && std::isfinite(x)
               ? std::nextafter(y, side * std::numeric_limits<Real>::infinity())
               : y;
  }
  static Real toward_zero(Real x, Real y) { return off_boundary(x, y, y > 0 ? -1 : 1); }
  // For a function with |f(x)| <= |x|, which the C library's result may break by one bit.
  static Real at_most_operand(Real x, Real y) {
    return toward_zero(x, std::fabs(y) > std::fabs(x) ? x : y);
  }

  // Keeps a finite operand from giving an exact 0 or Inf.
  static Real limited(Real x, Real limit) {
    return std::isfinite(x) ? std::clamp(x, -limit, limit) : x;
  }

  static Real exponential(Real x, Real y) {
    return y == 1 ? off_boundary(x, y, x > 0 ? 1 : -1) : y;
  }

  static Real gated(Real x, Real gate) {
    if (std::isinf(x)) return x > 0 ? x : -Real{0};
    return off_boundary(x, x * gate, std::fabs(x) < 1 ? 1 : -1);
  }
  static Real logistic(Real x) { return 1 / (1 + std::exp(-limited(x, 300))); }

  static Real sum_to_odd(Real a, Real b, bool down) {
    const Real s = down ? -(-a - b) : a + b;
    const Real error = std::fabs(a) > std::fabs(b) ? b - (s - a) : a - (s - b);
    if (!std::isfinite(s) || error == 0) return s;
    // An inexact sum is rounded to odd, since an odd significand is never a rounding boundary.
    const Real other = std::nextafter(s, error * std::numeric_limits<Real>::infinity());
    return std::fmod(s / (other - s), 2) == 0 ? other : s;
  }

  static Real clamped(Real x) { return x > 0 ? std::min<Real>(x, 1) : 0; }
  static Real minimum(Real a, Real b) {
    return a < b || (a == b && std::signbit(a)) || std::isnan(b) ? a : b;
  }

  // NOLINTNEXTLINE(readability-function-cognitive-complexity): it is a table.
  template <bool Down>
  static Function find(std::string_view name) {
#define ENTRY(name, ...)                                                                          \
  {                                                                                               \
    name, []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z) -> Real { \
      return __VA_ARGS__;                                                                         \
    }                                                                                             \
  }
    static constexpr auto kTable = std::to_array<Entry>({
        ENTRY("add", sum_to_odd(x, y, Down)),
        ENTRY("sub", sum_to_odd(x, -y, Down)),
        ENTRY("mul", x * y),
        ENTRY("div", x / y),
        ENTRY("fma", sum_to_odd(x * y, z, Down)),
        ENTRY("add_clamped", clamped(sum_to_odd(x, y, Down))),
        ENTRY("sub_clamped", clamped(sum_to_odd(x, -y, Down))),
        ENTRY("mul_clamped", clamped(x * y)),
        ENTRY("fma_clamped", clamped(sum_to_odd(x * y, z, Down))),
        ENTRY("neg", -x),
        ENTRY("abs", std::fabs(x)),
        ENTRY("min", minimum(x, y)),
        ENTRY("max", -minimum(-x, -y)),
        ENTRY("min_nan", std::isunordered(x, y) ? NAN : minimum(x, y)),
        ENTRY("max_nan", std::isunordered(x, y) ? NAN : -minimum(-x, -y)),
        ENTRY("eq", x == y),
        ENTRY("ne", x != y),
        ENTRY("lt", x < y),
        ENTRY("le", x <= y),
        ENTRY("gt", x > y),
        ENTRY("ge", x >= y),
        ENTRY("isnan", std::isnan(x)),
        ENTRY("isinf", std::isinf(x)),
        ENTRY("exp", exponential(x, std::exp(limited(x, 300)))),
        ENTRY("exp2", exponential(x, std::exp2(limited(x, 300)))),
        ENTRY("exp10", exponential(x, std::pow(Real{10}, limited(x, 100)))),
        ENTRY("log", std::log(x)),
        ENTRY("log2", std::log2(x)),
        ENTRY("log10", std::log10(x)),
        ENTRY("sin", at_most_operand(x, std::sin(x))),
        ENTRY("cos", toward_zero(x, std::cos(x))),
        ENTRY("tanh", at_most_operand(x, std::tanh(x))),
        ENTRY("erf", toward_zero(x, std::erf(x))),
        ENTRY("sqrt", std::sqrt(x)),
        ENTRY("rsqrt", 1 / std::sqrt(x)),
        ENTRY("rcp", 1 / x),
        ENTRY("floor", std::floor(x)),
        ENTRY("ceil", std::ceil(x)),
        ENTRY("trunc", std::trunc(x)),
        ENTRY("rint", std::rint(x)),
        ENTRY("round", std::round(x)),
        ENTRY("sigmoid", off_boundary(x, logistic(x), !std::signbit(x) && x < 1 ? 1 : -1)),
        ENTRY("silu", gated(limited(x, x < 0 ? 300 : x), logistic(x))),
        ENTRY("gelu", gated(limited(x, x < 0 ? 30 : x),
                            std::erfc(-limited(x, 30) / std::numbers::sqrt2_v<Real>) / 2)),
        ENTRY("gelu_tanh", gated(limited(x, x < 0 ? 30 : x),
                                 logistic(std::sqrt(8 / std::numbers::pi_v<Real>) *
                                          (x + static_cast<Real>(0.044715L) * x * x * x)))),
        ENTRY("relu", std::isnan(x) || x > 0 ? x : 0),
    });
#undef ENTRY
    const auto found = std::ranges::find(kTable, name, &Entry::name);
    if (found == kTable.end()) {
      fail(WAVECAST_INTERNAL_ERROR,
           "the function {} has no reference: add it to tools/verify/math_reference.cpp", name);
    }
    return found->function;
  }
};

}  // namespace

template <class Real>
MathReference<Real>::MathReference(std::string_view name, Round round)
    : function_(round == Round::down ? ExactFunctions<Real>::template find<true>(name)
                                     : ExactFunctions<Real>::template find<false>(name)) {}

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
  // Clearing the mantissa leaves the largest power of two that is not above `size`.
  const auto binade =
      std::bit_cast<double>(std::bit_cast<uint64_t>(size) & (uint64_t{0x7FF} << 52));
  return std::fabs(std::min(std::fabs(result), 0x1p128) - size) /
         std::clamp(binade, 0x1p-126, 0x1p127) * 0x1p23;
}

}  // namespace wavecast::verify
