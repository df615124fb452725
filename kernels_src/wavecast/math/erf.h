// The functions of the normal distribution. In f32 they are only good for rounding further.
#ifndef WAVECAST_MATH_ERF_H
#define WAVECAST_MATH_ERF_H

#include "wavecast/math/logistic.h"

namespace wavecast::math {

// P(Z > a), for a from 0 to 17. It depends so steeply on a^2 / 2 that that has to be exact.
template <class Real>
WAVECAST_FN Scaled<Real> upper_tail(Real a, Sum<Real> half_square) {
  const Power<Real> power = exp_of(negated(half_square));
  const Real inverse = 1 / (a + 4);
  const Real ratio = normal_tail(multiply_add(inverse, Real{4}, Real{-0.5})) * inverse;
  return {{multiply_add(ratio, power.excess.high + power.excess.low, ratio), 0}, power.exponent};
}

template <class Real>
WAVECAST_FN Sum<Real> one_minus(Scaled<Real> x) {
  return ordered_sum(Real{1}, -beside_one(x.significand, x.exponent).high);
}

struct Erf : Approximate {
  static constexpr u32 kUlps = 8;

  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real a = lesser(Real{7}, magnitude_of(x));
    const Sum<Real> square = two_product(a, a);
    Scaled<Real> both_tails = upper_tail(a * root_2<Real>().high, square);
    ++both_tails.exponent;
    const Real result = a < 1 ? a * erf_ratio(square.high) : join(one_minus(both_tails));
    return with_sign_of(kIsDouble<Real> && is_infinite(x) ? 1 : result, x);
  }
};

// x * P(Z < x)
struct Gelu : Approximate {
  static constexpr u32 kUlps = 16;

  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real limited = limit_to(x, Real{17});
    const Real a = magnitude_of(limited);
    const Scaled<Real> tail = upper_tail(a, two_product(a, a / 2));
    Sum<Real> share = pick(x < 0, tail.significand, one_minus(tail));
    i32 exponent = x < 0 ? tail.exponent : 0;
    if constexpr (kIsDouble<Real>) {
      // Near zero the polynomial's own error would decide which side of one half this is on.
      const bool is_tiny = a < 0x1p-17;
      share = pick<Real>(is_tiny, {0.5, x * (erf_ratio(0.0) * root_2<Real>().high / 4)}, share);
      exponent = is_tiny ? 0 : exponent;
    }
    return gated<Real>(x, limited, {share, exponent});
  }
};

}  // namespace wavecast::math

#endif
