// Functions of any double, for the C library's names. The other headers here take only f32 values.
// Only IEEE 754's basic operations are used, so every target gives the same bits.
#ifndef WAVECAST_MATH_F64_H
#define WAVECAST_MATH_F64_H

#include "wavecast/math/erf.h"
#include "wavecast/math/log.h"
#include "wavecast/math/order.h"
#include "wavecast/math/trig.h"

// Each function is a template only so that it costs no compile time unless it is used.
#define WAVECAST_F64(name, parameters) \
  template <class = void>              \
  WAVECAST_REUSED_FN double name parameters

namespace wavecast::math::doubles {

WAVECAST_FN double not_a_number() { return bit_cast<double>(RealTraits<double>::kNan); }
WAVECAST_FN bool is_finite(double x) { return magnitude_of(x) < infinity<double>(); }
WAVECAST_FN bool is_ordinary(double x) { return x != 0 && is_finite(x); }
WAVECAST_FN double rounded(Sum<double> x) { return x.high + x.low; }

// Exponents and whole numbers.

// floor(log2(|x|)), for a finite x that is not zero.
WAVECAST_FN int exponent_of(double x) {
  const u64 bits = bits_of(magnitude_of(x));
  return bits >> 52 != 0 ? static_cast<int>(bits >> 52) - 1023
                         : -1011 - static_cast<int>(leading_zeros(bits));
}

WAVECAST_FN int ilogb(double x) {
  return is_ordinary(x) ? exponent_of(x) : is_infinite(x) ? 0x7FFFFFFF : -0x7FFFFFFF - 1;
}

WAVECAST_F64(ldexp, (double x, int exponent)) {
  if (!is_ordinary(x)) return x;
  // x is first scaled exactly to [1, 2), so that only the last product can round.
  const int own = exponent_of(x);
  const double unit = x * power_of_two<double>(-own / 2) * power_of_two<double>(own / 2 - own);
  const int total = lesser(greater(lesser(exponent, 4096), -4096) + own, 1100);
  const int limited = greater(total, -1100);
  return unit * power_of_two<double>(limited / 2) * power_of_two<double>(limited - limited / 2);
}

WAVECAST_F64(rint, (double x)) {
  const double size = magnitude_of(x);
  return size < 0x1p52 ? with_sign_of((size + 0x1p52) - 0x1p52, x) : x;
}
WAVECAST_F64(floor, (double x)) { return rint(x) > x ? rint(x) - 1 : rint(x); }
WAVECAST_F64(ceil, (double x)) { return -floor(-x); }
WAVECAST_F64(trunc, (double x)) { return with_sign_of(floor(magnitude_of(x)), x); }
WAVECAST_F64(round, (double x)) {
  const double whole = trunc(x);
  return magnitude_of(x - whole) >= 0.5 ? whole + with_sign_of(1.0, x) : whole;
}

// Long division, one exact subtraction for each bit of the quotient.
WAVECAST_F64(fmod, (double x, double y)) {
  if (!is_finite(x) || y == 0 || is_nan(y)) return not_a_number();
  double rest = magnitude_of(x);
  const double divisor = magnitude_of(y);
  while (rest >= divisor) {
    const double multiple = ldexp(divisor, exponent_of(rest) - exponent_of(divisor));
    rest -= multiple > rest ? multiple / 2 : multiple;
  }
  return with_sign_of(rest, x);
}

WAVECAST_F64(fma, (double a, double b, double c)) {
#if defined(__FMA__) || !defined(__x86_64__) || defined(__HIP__)
  return Fused<double>::run(a, b, c);
#else
  // Boldo and Melquiond, 2008, on operands that are scaled to near 1. A subnormal result is rounded
  // twice.
  if (!is_ordinary(a) || !is_ordinary(b)) return a * b + c;
  if (!is_ordinary(c)) return c == 0 ? a * b : c;
  const int exponent = exponent_of(a) + exponent_of(b);
  const int gap = exponent_of(c) - exponent;
  if (gap > 60) return c;
  const Sum<double> product = two_product(ldexp(a, -exponent_of(a)), ldexp(b, -exponent_of(b)));
  const Sum<double> sum = two_sum(ldexp(c, greater(gap, -200) - exponent_of(c)), product.high);
  return ldexp(sum.high + to_odd(two_sum(sum.low, product.low)), exponent);
#endif
}

// Roots.

WAVECAST_F64(sqrt, (double x)) {
#ifdef __CUDACC_RTC__
  return __dsqrt_rn(x);
#elif !defined(__HIP__)
  return __builtin_sqrt(x);
#else
  // AMD's instruction is not correctly rounded, so this is Newton's method from the f32 root.
  if (x <= 0 || !is_finite(x)) return x < 0 ? not_a_number() : x;
  const int half = exponent_of(x) >> 1;
  const double unit = ldexp(x, -2 * half);
  double root = square_root(static_cast<float>(unit));
  for (int step = 0; step < 2; ++step) root += fma(-root, root, unit) / (2 * root);
  // Tuckerman's test picks the nearest of three neighbours.
  const auto below = bit_cast<double>(bits_of(root) - 1);
  const auto above = bit_cast<double>(bits_of(root) + 1);
  root = fma(-root, below, unit) <= 0 ? below : fma(-root, above, unit) > 0 ? above : root;
  return root * power_of_two<double>(half);
#endif
}
WAVECAST_F64(rsqrt, (double x)) { return 1 / sqrt(x); }

WAVECAST_F64(hypot, (double x, double y)) {
  if (is_infinite(x) || is_infinite(y)) return infinity<double>();
  if (!is_ordinary(x) || !is_ordinary(y)) return magnitude_of(x + y);
  const int exponent = greater(exponent_of(x), exponent_of(y));
  const double a = ldexp(x, -exponent);
  const double b = ldexp(y, -exponent);
  return ldexp(sqrt(a * a + b * b), exponent);
}

// Exponentials and logarithms.

// e^x, for x within 800 of zero. The range reduction of exp_of is exact only within kExpLimit.
WAVECAST_FN Power<double> wide_exp_of(Sum<double> x) {
  const double doublings = rint(x.high * log2_e<double>().high);
  const Sum<double> taken = times(ln_2<double>(), doublings);
  const Sum<double> rest = two_sum(x.high - taken.high, x.low - taken.low);
  return {static_cast<i32>(doublings), exp_excess(rest)};
}

// e^(x * factor)
WAVECAST_F64(exp_of_product, (double x, Sum<double> factor)) {
  constexpr double kLimit = 750;
  const double estimate = x * factor.high;
  if (!(magnitude_of(estimate) < kLimit)) {
    return is_nan(estimate) ? estimate : estimate > 0 ? infinity<double>() : 0;
  }
  const Power<double> power = wide_exp_of(times(factor, x));
  return ldexp(rounded(power.significand()), power.exponent);
}
WAVECAST_F64(exp, (double x)) { return exp_of_product(x, {1, 0}); }
WAVECAST_F64(exp2, (double x)) { return exp_of_product(x, ln_2<double>()); }
WAVECAST_F64(exp10, (double x)) { return exp_of_product(x, ln_10<double>()); }

WAVECAST_F64(expm1, (double x)) {
  if (x == 0 || !(magnitude_of(x) < 40)) return x == 0 ? x : exp(x) - 1;
  const Power<double> power = exp_of<double>({x, 0});
  const auto unit = power_of_two<double>(power.exponent);
  const Sum<double> sum = two_sum(unit - 1, unit * power.excess.high);
  return sum.high + (sum.low + unit * power.excess.low);
}

// The natural logarithm of a positive, finite x, to about 56 bits.
WAVECAST_FN Sum<double> long_log(double x) {
  const bool is_subnormal = x < 0x1p-1022;
  const auto parts = Logarithm<double>::of(is_subnormal ? x * 0x1p54 : x);
  const double exponent = parts.exponent - (is_subnormal ? 54 : 0);
  const Sum<double> whole = times(ln_2<double>(), exponent);
  const Sum<double> sum = plus(whole.high, parts.rest);
  return ordered_sum(sum.high, sum.low + whole.low);
}

// log(x) * factor
WAVECAST_F64(scaled_log, (double x, Sum<double> factor)) {
  if (x > 0 && is_finite(x)) return rounded(times(long_log(x), factor));
  return x == 0 ? -infinity<double>() : x > 0 ? x : not_a_number();
}
WAVECAST_F64(log, (double x)) { return scaled_log(x, {1, 0}); }
WAVECAST_F64(log2, (double x)) { return scaled_log(x, log2_e<double>()); }
WAVECAST_F64(log10, (double x)) { return scaled_log(x, log10_e<double>()); }

WAVECAST_F64(log1p, (double x)) {
  const Sum<double> sum = two_sum(1.0, x);
  if (sum.high == 1) return x;
  return x > -1 && is_finite(x) ? log(sum.high) + sum.low / sum.high : log(sum.high);
}

// The special cases are those of C's Annex F.
WAVECAST_F64(pow, (double x, double y)) {
  const double size = magnitude_of(x);
  if (y == 0 || x == 1 || (size == 1 && is_infinite(y))) return 1;
  if (is_nan(x) || is_nan(y) || (x < 0 && is_finite(x) && rint(y) != y)) return not_a_number();
  const bool is_odd = rint(y) == y && rint(y / 2) != y / 2;
  const double result = size == 1           ? 1
                        : is_ordinary(size) ? exp_of_product(y, long_log(size))
                                            : exp(y * log(size));
  return is_odd ? with_sign_of(result, x) : result;
}

WAVECAST_F64(cbrt, (double x)) {
  if (!is_ordinary(x)) return x;
  const int third = exponent_of(x) / 3;
  const double unit = ldexp(magnitude_of(x), -3 * third);
  const double root = exp(log(unit) / 3);
  const Sum<double> cube = times(two_product(root, root), root);
  const double step = ((unit - cube.high) - cube.low) / (3 * root * root);
  return with_sign_of(ldexp(root + step, third), x);
}

// Hyperbolic functions.

// e^x / 2, which overflows later than e^x.
WAVECAST_F64(half_exp, (double x)) { return x < 700 ? exp(x) / 2 : exp(x / 2) / 2 * exp(x / 2); }

WAVECAST_F64(sinh, (double x)) {
  const double size = magnitude_of(x);
  if (size > 40) return with_sign_of(half_exp(size), x);
  const double excess = expm1(size);
  return with_sign_of((excess + excess / (excess + 1)) / 2, x);
}
WAVECAST_F64(cosh, (double x)) {
  const double half = half_exp(magnitude_of(x));
  return half + 0.25 / half;
}
WAVECAST_F64(tanh, (double x)) {
  const double excess = expm1(2 * lesser(22.0, magnitude_of(x)));
  return with_sign_of(excess / (excess + 2), x);
}

WAVECAST_F64(asinh, (double x)) {
  const double a = magnitude_of(x);
  if (a > 0x1p28) return with_sign_of(log(a) + ln_2<double>().high, x);
  return with_sign_of(log1p(a + a * a / (1 + sqrt(1 + a * a))), x);
}
WAVECAST_F64(acosh, (double x)) {
  if (x < 1) return not_a_number();
  const double excess = x - 1;
  return x > 0x1p28 ? log(x) + ln_2<double>().high : log1p(excess + sqrt(excess * (x + 1)));
}
WAVECAST_F64(atanh, (double x)) {
  const double a = magnitude_of(x);
  return a > 1 ? not_a_number() : with_sign_of(log1p(2 * a / (1 - a)) / 2, x);
}

// Trigonometric functions.

// The sine of |x| + quarters * pi / 2. From 2^128 up, 2 / pi is not known well enough.
WAVECAST_F64(shifted_sine, (double x, u32 quarters)) {
  const double size = magnitude_of(x);
  if (!(size < 0x1p128)) return not_a_number();
  const auto top = bit_cast<double>(bits_of(size) >> 29 << 29);
  const auto upper = bit_cast<double>(bits_of(size) >> 5 << 5);
  return sine(reduce_angle_in_parts(size, top, upper - top, size - upper), quarters);
}
WAVECAST_F64(cos, (double x)) { return shifted_sine(x, 1); }
WAVECAST_F64(sin, (double x)) {
  return magnitude_of(x) < 0x1p-27 ? x : flip_sign(shifted_sine(x, 0), sign_of(x));
}
WAVECAST_F64(tan, (double x)) { return sin(x) / cos(x); }

// For x from 0 to 1. Above tan(pi / 8), the angle is measured from pi / 4. What remains is small
// enough for the Taylor series.
WAVECAST_F64(small_atan, (double x)) {
  const bool is_shifted = x > 0.4142;
  const double t = is_shifted ? (x - 1) / (x + 1) : x;
  double tail = 0;
  WAVECAST_UNROLL
  for (int power = 43; power > 1; power -= 2) tail = t * t * (1.0 / power - tail);
  const Sum<double> base = half_pi<double>();
  return is_shifted ? base.high / 2 + (t + (base.low / 2 - t * tail)) : t - t * tail;
}

WAVECAST_F64(atan2, (double y, double x)) {
  if (is_nan(x) || is_nan(y)) return not_a_number();
  const double rise = magnitude_of(y);
  const double run = magnitude_of(x);
  const double ratio = rise == 0 ? 0 : rise == run ? 1 : lesser(rise, run) / greater(rise, run);
  const double angle = small_atan(ratio);
  const bool is_leftward = sign_of(x) != 0;
  const double quarters = rise > run ? 1 : is_leftward ? 2 : 0;
  const double offset = (rise > run) == is_leftward ? angle : -angle;
  const Sum<double> step = half_pi<double>();
  return with_sign_of(quarters * step.high + (offset + quarters * step.low), y);
}
WAVECAST_F64(atan, (double x)) { return atan2(x, 1); }
WAVECAST_F64(asin, (double x)) { return atan2(x, sqrt((1 - x) * (1 + x))); }
WAVECAST_F64(acos, (double x)) { return atan2(sqrt((1 - x) * (1 + x)), x); }

// The error function.

WAVECAST_F64(erf, (double x)) { return error_function<false>(x); }

WAVECAST_F64(erfc, (double x)) {
  if (!(x >= 0.5)) return 1 - erf(x);
  if (x > 28) return 0;
  const Sum<double> square = two_product(x, x);
  if (x < 12) {
    const Scaled<double> tail = upper_tail<false>(times(root_2<double>(), x), square);
    return ldexp(tail.significand.high, tail.exponent + 1);
  }
  // The asymptotic series. erf_ratio(0) is 2 / sqrt(pi).
  double series = 1;
  for (int odd = 23; odd > 0; odd -= 2) series = 1 - odd * series / (2 * square.high);
  const Power<double> power = wide_exp_of(negated(square));
  return ldexp(rounded(power.significand()) * series * erf_ratio(0.0) / (2 * x), power.exponent);
}

}  // namespace wavecast::math::doubles

#undef WAVECAST_F64

#endif
