// The functions that are quotients of 1 + e^-x.
#ifndef WAVECAST_MATH_LOGISTIC_H
#define WAVECAST_MATH_LOGISTIC_H

#include "wavecast/math/exp.h"

namespace wavecast::math {

// A number no greater than 1, as it counts beside 1: raised to 2^-60, it still has a sign.
template <class Real>
WAVECAST_FN Sum<Real> beside_one(Sum<Real> significand, i32 exponent) {
  const Real unit = power_of_two<Real>(greater(exponent, -60));
  return {significand.high * unit, significand.low * unit};
}

// 2^exponent * significand
template <class Real>
struct Scaled {
  Sum<Real> significand;
  i32 exponent;
};

// 1 / (1 + e^-x). For a negative x that is e^x / (1 + e^x), so no power exceeds 1.
template <class Real>
WAVECAST_FN Scaled<Real> logistic(Sum<Real> x) {
  const bool negative = x.high < 0;
  const Power<Real> power = exp_of(pick(negative, x, negated(x)));
  const Sum<Real> significand = power.significand();
  return {over(pick<Real>(negative, significand, {1, 0}),
               plus(Real{1}, beside_one(significand, power.exponent))),
          negative ? power.exponent : 0};
}

// x * gate, for a gate that goes from 0 at -Inf to 1 at +Inf, and was evaluated at `limited`.
template <class Real>
WAVECAST_FN Real gated(Real x, Real limited, Scaled<Real> gate) {
  const Real result = scale(join(times(gate.significand, greater(x, limited))), gate.exponent);
  return with_sign_of(is_infinite(x) ? greater(x, Real{0}) : result, x);
}

struct Sigmoid : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Scaled<Real> result = logistic<Real>({limit_to(x, kExpLimit<Real>), 0});
    const Real value = scale(join(result.significand), result.exponent);
    return kIsDouble<Real> && is_infinite(x) ? x > 0 : value;
  }
};

struct Silu : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real limited = limit_to(x, kExpLimit<Real>);
    return gated(x, limited, logistic<Real>({limited, 0}));
  }
};

// x / 2 * (1 + tanh(u)) is x * sigmoid(2 u), which has no cancellation.
struct GeluTanh : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real limited = limit_to(x, Real{12});
    const Sum<Real> cubic = times(gelu_cubic<Real>(), two_product(limited, limited));
    Sum<Real> slope = two_sum(gelu_linear<Real>().high, cubic.high);
    slope.low += gelu_linear<Real>().low + cubic.low;
    return gated(x, limited, logistic(times(slope, limited)));
  }
};

// (1 - e^-2x) / (1 + e^-2x)
struct Tanh : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const Real a = lesser(Real{22}, magnitude_of(x));
    const Power<Real> power = exp_of<Real>({-2 * a, 0});
    const Sum<Real> small = beside_one(power.significand(), power.exponent);
    const Sum<Real> quotient = over(plus(Real{1}, negated(small)), plus(Real{1}, small));
    // Near zero the quotient loses the term that says that tanh(x) is under x.
    const Sum<Real> series{a, a * a * (a * static_cast<Real>(-1.0 / 3))};
    const Real result = join(pick(a < Real{0x1p-13}, series, quotient));
    return with_sign_of(kIsDouble<Real> && is_infinite(x) ? 1 : result, x);
  }
};

}  // namespace wavecast::math

#endif
