// sigmoid, silu, gelu_tanh and tanh: the functions that divide by 1 + e^-x.
#ifndef WAVECAST_MATH_LOGISTIC_H
#define WAVECAST_MATH_LOGISTIC_H

#include "wavecast/math/exp.h"

namespace wavecast::math {

// significand * 2^exponent, at most 1, for adding to or subtracting from 1. The exponent is raised
// to at least -60, so that a tiny term does not underflow, and still decides a directed rounding.
template <class Real>
WAVECAST_FN Sum<Real> addend_to_one(Sum<Real> significand, i32 exponent) {
  const Real unit = power_of_two<Real>(greater(exponent, -60));
  return {significand.high * unit, significand.low * unit};
}

// 2^exponent * significand
template <class Real>
struct Scaled {
  Sum<Real> significand;
  i32 exponent;
};

// 1 / (1 + e^-x). A negative x uses e^x / (1 + e^x), so the exponential is at most 1.
template <class Real>
WAVECAST_FN Scaled<Real> logistic(Sum<Real> x) {
  const bool negative = x.high < 0;
  const Power<Real> power = exp_of(pick(negative, x, negated(x)));
  const Sum<Real> significand = power.significand();
  return {over(pick<Real>(negative, significand, {1, 0}),
               plus(Real{1}, addend_to_one(significand, power.exponent))),
          negative ? power.exponent : 0};
}

// x * gate, for a gate that goes from 0 at -Inf to 1 at +Inf. The gate was evaluated at `limited`,
// which is x clamped.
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
    const Sum<Real> small = addend_to_one(power.significand(), power.exponent);
    const Sum<Real> quotient = over(plus(Real{1}, negated(small)), plus(Real{1}, small));
    // Near zero the quotient loses the term -x^3 / 3, which directed rounding needs to see.
    const Sum<Real> series{a, a * a * (a * static_cast<Real>(-1.0 / 3))};
    const Real result = join(pick(a < Real{0x1p-13}, series, quotient));
    return with_sign_of(kIsDouble<Real> && is_infinite(x) ? 1 : result, x);
  }
};

}  // namespace wavecast::math

#endif
