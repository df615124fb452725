// The exponentials.
#ifndef WAVECAST_MATH_EXP_H
#define WAVECAST_MATH_EXP_H

#include "wavecast/math/coefficients.h"
#include "wavecast/math/function.h"

namespace wavecast::math {

// Arguments may be clamped to this magnitude: e^150 overflows every format, and e^-150 is too small
// even for stochastic rounding to see.
template <class Real>
constexpr Real kExpLimit = 150;

// An exponential after range reduction: 2^exponent * (1 + excess), where excess is e^r - 1.
template <class Real>
struct Power {
  i32 exponent;
  Sum<Real> excess;

  // The excess is rounded first, which costs up to a quarter of an ulp.
  [[nodiscard]] WAVECAST_FN Real value() const {
    return scale(join<Real>({1, excess.high + excess.low}), exponent);
  }

  [[nodiscard]] WAVECAST_FN Sum<Real> significand() const {
    const Sum<Real> sum = plus(Real{1}, excess);
    return ordered_sum(sum.high, sum.low);
  }
};

// e^r - 1, for r within ln(2) / 2 of zero.
template <class Real>
WAVECAST_FN Sum<Real> exp_excess(Sum<Real> r) {
  const Real x = r.high + r.low;
  return {r.high, multiply_add(x * x, exp_tail(x), r.low)};
}

// e^x, by Cody-Waite reduction to x = n ln(2) + r. x is within kExpLimit of zero, or NaN.
template <class Real>
WAVECAST_FN Power<Real> exp_of(Sum<Real> x) {
  const Real shifted = multiply_add(x.high, log2_e<Real>().high, kRounder<Real>);
  const Real n = shifted - kRounder<Real>;
  const Sum<Real> step = short_ln_2<Real>();
  const Sum<Real> r{multiply_add(n, -step.high, x.high), multiply_add(n, -step.low, x.low)};
  // For NaN the exponent is garbage, but the excess is NaN, so the result is too.
  return {rounded_integer(shifted), exp_excess(r)};
}

// Makes e^Inf Inf and e^-Inf 0 in f64, where the clamped argument gives a finite, nonzero result.
// In f32 that result already overflows or underflows.
template <class Real>
WAVECAST_FN Real exact_at_infinity(Real x, Real result) {
  return kIsDouble<Real> && is_infinite(x) ? greater(x, Real{0}) : result;
}

struct Exp : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return exact_at_infinity(x, exp_of<Real>({limit_to(x, kExpLimit<Real>), 0}).value());
  }
};

struct Exp2 : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real limited = limit_to(x, Real{216});
    const Real shifted = limited + kRounder<Real>;
    const Sum<Real> r = times(ln_2<Real>(), limited - (shifted - kRounder<Real>));
    const Power<Real> power{rounded_integer(shifted), exp_excess(r)};
    return exact_at_infinity(x, power.value());
  }
};

struct Exp10 : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real result = exp_of(times(ln_10<Real>(), limit_to(x, Real{65}))).value();
    // The directed modes need 10^n to be exact wherever a format can hold it, so such results are
    // rounded to the integer.
    const auto whole = [](Real y) WAVECAST_INLINE { return (y + kRounder<Real>)-kRounder<Real>; };
    const bool is_whole = kIsDouble<Real> && x >= 0 && x <= 12 && whole(x) == x;
    return exact_at_infinity(x, is_whole ? whole(result) : result);
  }
};

}  // namespace wavecast::math

#endif
