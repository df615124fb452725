// The exponentials.
#ifndef WAVECAST_MATH_EXP_H
#define WAVECAST_MATH_EXP_H

#include "wavecast/math/coefficients.h"
#include "wavecast/math/function.h"

namespace wavecast::math {

// e to this power is far beyond every format's range, and e to its opposite is too small even for
// stochastic rounding to see. So larger arguments may be cut to it.
template <class Real>
constexpr Real kExpLimit = 150;

// 2^exponent * (1 + excess)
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

// x is within kExpLimit of zero, or NaN.
template <class Real>
WAVECAST_FN Power<Real> exp_of(Sum<Real> x) {
  const Real shifted = multiply_add(x.high, log2_e<Real>().high, kRounder<Real>);
  const Real n = shifted - kRounder<Real>;
  const Sum<Real> step = short_ln_2<Real>();
  const Sum<Real> r{multiply_add(n, -step.high, x.high), multiply_add(n, -step.low, x.low)};
  // For NaN the exponent is anything, which does no harm.
  return {rounded_integer(shifted), exp_excess(r)};
}

// In f32 an argument that was cut to the limit overflows or underflows by itself.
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
    // The whole powers that a format can hold have to be exact.
    const auto whole = [](Real y) WAVECAST_INLINE { return (y + kRounder<Real>)-kRounder<Real>; };
    const bool is_whole = kIsDouble<Real> && x >= 0 && x <= 12 && whole(x) == x;
    return exact_at_infinity(x, is_whole ? whole(result) : result);
  }
};

}  // namespace wavecast::math

#endif
