// erf and gelu, from the upper tail of the normal distribution. Their polynomials lose a few ulps,
// which only an f32 result cannot spare. For that case, `Compensated` evaluates them on Sums, at
// twice the cost.
#ifndef WAVECAST_MATH_ERF_H
#define WAVECAST_MATH_ERF_H

#include "wavecast/math/logistic.h"

namespace wavecast::math {

// P(Z > a), for a from 0 to 17. The exponential magnifies any error in a^2 / 2, so the caller
// passes that exactly.
template <bool Compensated, class Real>
WAVECAST_FN Scaled<Real> upper_tail(Sum<Real> a, Sum<Real> half_square) {
  const Power<Real> power = exp_of(negated(half_square));
  if constexpr (Compensated) {
    const Sum<Real> shifted = two_sum<Real>(a.high, 4);
    const Sum<Real> inverse = over<Real>({1, 0}, {shifted.high, shifted.low + a.low});
    const Sum<Real> x = plus<Real>(-0.5, {4 * inverse.high, 4 * inverse.low});
    const Sum<Real> ratio = times(normal_tail(ordered_sum(x.high, x.low)), inverse);
    return {times(ratio, power.significand()), power.exponent};
  } else {
    const Real inverse = 1 / (a.high + 4);
    const Real ratio = normal_tail(multiply_add(inverse, Real{4}, Real{-0.5})) * inverse;
    return {{multiply_add(ratio, power.excess.high + power.excess.low, ratio), 0}, power.exponent};
  }
}

template <class Real>
WAVECAST_FN Sum<Real> one_minus(Scaled<Real> x) {
  return plus(Real{1}, negated(addend_to_one(x.significand, x.exponent)));
}

template <bool Compensated, class Real>
WAVECAST_FN Real error_function(Real x) {
  const Real a = lesser(Real{7}, magnitude_of(x));
  const Sum<Real> square = two_product(a, a);
  Scaled<Real> both_tails = upper_tail<Compensated>(times(root_2<Real>(), a), square);
  ++both_tails.exponent;
  Real small = a * erf_ratio(square.high);
  // Scaling by 2^32 keeps the product's low part from underflowing.
  if constexpr (Compensated) small = join(times(erf_ratio(square), a * 0x1p32F)) * 0x1p-32F;
  const Real result = a < 1 ? small : join(one_minus(both_tails));
  return with_sign_of(kIsDouble<Real> && is_infinite(x) ? 1 : result, x);
}

// x * P(Z < x)
template <bool Compensated, class Real>
WAVECAST_FN Real normal_gated(Real x) {
  const Real limited = limit_to(x, Real{17});
  const Real a = magnitude_of(limited);
  const Scaled<Real> tail = upper_tail<Compensated, Real>({a, 0}, two_product(a, a / 2));
  Sum<Real> cdf = pick(x < 0, tail.significand, one_minus(tail));
  i32 exponent = x < 0 ? tail.exponent : 0;
  if constexpr (kIsDouble<Real>) {
    // Near zero the polynomial's error could put P(Z < x) on the wrong side of 1/2, so the first
    // two terms of its series are used.
    const bool is_tiny = a < 0x1p-17;
    cdf = pick<Real>(is_tiny, {0.5, x * (erf_ratio(0.0) * root_2<Real>().high / 4)}, cdf);
    exponent = is_tiny ? 0 : exponent;
  }
  return gated<Real>(x, limited, {cdf, exponent});
}

struct Erf : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return error_function<!kIsDouble<Real>>(x);
  }
};

struct Gelu : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return normal_gated<!kIsDouble<Real>>(x);
  }
};

template <>
struct Rough<Erf> {
  static constexpr u32 kUlps = 8;
  static WAVECAST_FN float at(float x) { return error_function<false>(x); }
};

template <>
struct Rough<Gelu> {
  static constexpr u32 kUlps = 16;
  static WAVECAST_FN float at(float x) { return normal_gated<false>(x); }
};

}  // namespace wavecast::math

#endif
