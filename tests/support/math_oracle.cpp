#include "tests/support/math_oracle.h"

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

namespace wavecast::test {
namespace {

// Enough to hold 1 + x for the smallest f32, and for the sums inside the gated functions.
constexpr int kPrecision = 256;

using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

// Rounds to odd at 64 bits. `inexact` says that `value` was already rounded, toward zero.
long double to_odd(mpfr_srcptr value, bool inexact) {
  MPFR_DECL_INIT(result, 64);
  inexact |= mpfr_set(result, value, MPFR_RNDZ) != 0;
  if (inexact && mpfr_min_prec(result) < 64) {
    (mpfr_sgn(result) > 0 ? mpfr_nextabove : mpfr_nextbelow)(result);
  }
  return mpfr_get_ld(result, MPFR_RNDN);
}

void logistic(mpfr_ptr x) {
  mpfr_neg(x, x, MPFR_RNDN);
  mpfr_exp(x, x, MPFR_RNDN);
  mpfr_add_ui(x, x, 1, MPFR_RNDN);
  mpfr_ui_div(x, 1, x, MPFR_RNDN);
}

void normal_cdf(mpfr_ptr result, long double x) {
  MPFR_DECL_INIT(root, kPrecision);
  mpfr_sqrt_ui(root, 2, MPFR_RNDN);
  mpfr_set_ld(result, -x, MPFR_RNDN);
  mpfr_div(result, result, root, MPFR_RNDN);
  mpfr_erfc(result, result, MPFR_RNDN);
  mpfr_div_ui(result, result, 2, MPFR_RNDN);
}

// The CDF at a limit to which inputs are clamped. It is computed once, since MPFR is slow there and
// half of all bf16 codes lie beyond the limits.
template <int Limit>
void normal_cdf_at(mpfr_ptr result) {
  static const auto* const kValue = [] {
    static mpfr_t value;
    mpfr_init2(value, kPrecision);
    normal_cdf(value, Limit);
    return value;
  }();
  mpfr_set(result, kValue, MPFR_RNDN);
}

// The factor by which an activation multiplies x, which rises from 0 to 1. x is clamped to limits
// beyond which that factor is within 2^-70 of 1, or under 2^-400.
void gate(const std::string& function, mpfr_ptr result, long double x) {
  if (function == "gelu") {
    if (x <= -25) {
      normal_cdf_at<-25>(result);
    } else if (x >= 10) {
      normal_cdf_at<10>(result);
    } else {
      normal_cdf(result, x);
    }
    return;
  }
  MPFR_DECL_INIT(other, kPrecision);
  mpfr_set_ld(result,
              function == "gelu_tanh" ? std::clamp(x, -20.0L, 9.0L) : std::clamp(x, -300.0L, 60.0L),
              MPFR_RNDN);
  if (function == "gelu_tanh") {
    // (1 + tanh(u)) / 2 is the logistic function of 2 u.
    mpfr_pow_ui(other, result, 3, MPFR_RNDN);
    mpfr_mul_ui(other, other, 44715, MPFR_RNDN);
    mpfr_div_ui(other, other, 1'000'000, MPFR_RNDN);
    mpfr_add(result, result, other, MPFR_RNDN);
    mpfr_const_pi(other, MPFR_RNDN);
    mpfr_ui_div(other, 8, other, MPFR_RNDN);
    mpfr_sqrt(other, other, MPFR_RNDN);
    mpfr_mul(result, result, other, MPFR_RNDN);
  }
  logistic(result);
}

long double gated(const std::string& function, long double x) {
  if (std::isnan(x)) return x;
  if (std::isinf(x)) return function == "sigmoid" ? (x > 0 ? 1 : 0) : x > 0 ? x : -0.0L;
  MPFR_DECL_INIT(result, kPrecision);
  gate(function, result, x);
  if (function != "sigmoid") mpfr_mul_d(result, result, static_cast<double>(x), MPFR_RNDN);
  return to_odd(result, false);
}

std::optional<long double> without_rounding(const std::string& function, long double x,
                                            long double y) {
  if (function == "relu") return x <= 0 ? 0 : x;
  if (function.ends_with("_nan") && std::isunordered(x, y)) return NAN;
  // MPFR gives +Inf for -0, where IEEE 754 gives -Inf.
  if (function == "rsqrt" && x == 0) return 1 / x;
  if (!is_comparison(function)) return std::nullopt;
  const std::map<std::string, bool> truths{
      {"eq", x == y},           {"ne", x != y},          {"lt", x < y},
      {"le", x <= y},           {"gt", x > y},           {"ge", x >= y},
      {"isnan", std::isnan(x)}, {"isinf", std::isinf(x)}};
  return truths.at(function) ? 1 : 0;
}

const std::map<std::string, Unary>& unary_functions() {
  static const std::map<std::string, Unary> kFunctions{
      {"neg", mpfr_neg},
      {"abs", mpfr_abs},
      {"exp", mpfr_exp},
      {"exp2", mpfr_exp2},
      {"exp10", mpfr_exp10},
      {"log", mpfr_log},
      {"log2", mpfr_log2},
      {"log10", mpfr_log10},
      {"sin", mpfr_sin},
      {"cos", mpfr_cos},
      {"tanh", mpfr_tanh},
      {"erf", mpfr_erf},
      {"sqrt", mpfr_sqrt},
      {"rsqrt", mpfr_rec_sqrt},
      {"floor", mpfr_rint_floor},
      {"ceil", mpfr_rint_ceil},
      {"trunc", mpfr_rint_trunc},
      {"rint", mpfr_rint_roundeven},
      {"round", mpfr_rint_round},
      {"rcp",
       [](mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode) { return mpfr_ui_div(y, 1, x, mode); }}};
  return kFunctions;
}

long double from_mpfr(const std::string& function, const Operands& x, mpfr_rnd_t mode) {
  static const std::map<std::string, Binary> kBinary{
      {"add", mpfr_add}, {"sub", mpfr_sub}, {"mul", mpfr_mul},     {"div", mpfr_div},
      {"min", mpfr_min}, {"max", mpfr_max}, {"min_nan", mpfr_min}, {"max_nan", mpfr_max}};
  MPFR_DECL_INIT(a, 64);
  MPFR_DECL_INIT(b, 64);
  MPFR_DECL_INIT(c, 64);
  MPFR_DECL_INIT(result, 64);
  // At +-1000 an exponential is far outside every format's range, and still inside long double's.
  const bool is_clamped = function.starts_with("exp") && std::isfinite(x[0]);
  mpfr_set_ld(a, is_clamped ? std::clamp(x[0], -1000.0L, 1000.0L) : x[0], MPFR_RNDN);
  mpfr_set_ld(b, x[1], MPFR_RNDN);
  mpfr_set_ld(c, x[2], MPFR_RNDN);
  const int inexact = function == "fma" ? mpfr_fma(result, a, b, c, mode)
                      : kBinary.contains(function)
                          ? kBinary.at(function)(result, a, b, mode)
                          : unary_functions().at(function)(result, a, mode);
  return to_odd(result, inexact != 0);
}

}  // namespace

long double exact_result(const std::string& function, const Operands& x, bool down) {
  if (function.ends_with("_clamped")) {
    const long double plain = from_mpfr(function.substr(0, 3), x, MPFR_RNDZ);
    return plain > 0 ? std::min(plain, 1.0L) : 0;
  }
  if (function == "sigmoid" || function == "silu" || function.starts_with("gelu")) {
    return gated(function, x[0]);
  }
  if (const auto result = without_rounding(function, x[0], x[1])) return *result;
  const long double result = from_mpfr(function, x, MPFR_RNDZ);
  const bool is_sum = function == "add" || function == "sub" || function == "fma";
  return result == 0 && down && is_sum ? from_mpfr(function, x, MPFR_RNDD) : result;
}

const std::vector<std::string>& functions_of(int arity) {
  static const std::array<std::vector<std::string>, 3> kNames{{
      {"neg",   "abs",   "isnan", "isinf", "exp",     "exp2", "exp10", "log",       "log2",
       "log10", "sin",   "cos",   "tanh",  "erf",     "sqrt", "rsqrt", "rcp",       "floor",
       "ceil",  "trunc", "rint",  "round", "sigmoid", "silu", "gelu",  "gelu_tanh", "relu"},
      {"add", "sub", "mul", "div", "add_clamped", "sub_clamped", "mul_clamped", "min", "max",
       "min_nan", "max_nan", "eq", "ne", "lt", "le", "gt", "ge"},
      {"fma", "fma_clamped"},
  }};
  return kNames.at(arity - 1);
}

bool is_comparison(const std::string& function) {
  return function.size() == 2 || function.starts_with("is");
}

bool may_be_one_ulp_off(const std::string& function) {
  return std::ranges::any_of(
      std::array{"exp", "log", "sin", "cos", "tanh", "erf", "rsqrt", "sigmoid", "silu", "gelu"},
      [&](const char* start) { return function.starts_with(start); });
}

}  // namespace wavecast::test
