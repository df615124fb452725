// The logarithms.
#ifndef WAVECAST_MATH_LOG_H
#define WAVECAST_MATH_LOG_H

#include "wavecast/math/coefficients.h"
#include "wavecast/math/function.h"

namespace wavecast::math {

// A natural logarithm after range reduction: exponent * ln(2) + rest.
template <class Real>
struct Logarithm {
  Real exponent;
  Sum<Real> rest;

  // x is positive and finite.
  static WAVECAST_FN Logarithm of(Real x) {
    using T = RealTraits<Real>;
    const bool is_subnormal = !kIsDouble<Real> && x < Real{0x1p-126};
    const Bits<Real> bits = bits_of(is_subnormal ? x * Real{0x1p24} : x);
    // Subtracting the bits of sqrt(1/2) picks the exponent that leaves a significand from sqrt(1/2)
    // to sqrt(2).
    const Bits<Real> steps = (bits - bits_of(root_2<Real>().high / 2)) & ~T::kMantissaMask;
    const auto exponent =
        static_cast<i32>(static_cast<If<kIsDouble<Real>, i64, i32>>(steps) >> T::kMantissaBits);
    const Real f = bit_cast<Real>(bits - steps) - 1;
    Sum<Real> rest = plus(f, two_product(f, f / -2));
    rest.low = multiply_add(f * f, f * log_tail(f), rest.low);
    return {static_cast<Real>(exponent - (is_subnormal ? 24 : 0)), rest};
  }
};

// exponent * step + rest, or the special value for an x that is not positive and finite. step.high
// has few enough bits for its product with the exponent to be exact.
template <class Real>
WAVECAST_FN Real finish_logarithm(Real x, Real exponent, Sum<Real> step, Sum<Real> rest) {
  const Sum<Real> sum = plus(exponent * step.high, rest);
  const Real result = join<Real>({sum.high, multiply_add(exponent, step.low, sum.low)});
  const Real special = x == 0  ? -infinity<Real>()
                       : x > 0 ? x
                               : bit_cast<Real>(RealTraits<Real>::kNan);
  return x > 0 && x < infinity<Real>() ? result : special;
}

struct Log : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const auto parts = Logarithm<Real>::of(x);
    return finish_logarithm(x, parts.exponent, short_ln_2<Real>(), parts.rest);
  }
};

struct Log2 : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const auto parts = Logarithm<Real>::of(x);
    return finish_logarithm<Real>(x, parts.exponent, {1, 0}, times(parts.rest, log2_e<Real>()));
  }
};

struct Log10 : Approximate {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    const auto parts = Logarithm<Real>::of(x);
    const Real result = finish_logarithm(x, parts.exponent, short_log10_2<Real>(),
                                         times(parts.rest, log10_e<Real>()));
    // The logarithm of a power of ten must be exact. No other f32's comes this close to an integer.
    const Real whole = (result + kRounder<Real>)-kRounder<Real>;
    return kIsDouble<Real> && magnitude_of(result - whole) < Real{0x1p-44} ? whole : result;
  }
};

}  // namespace wavecast::math

#endif
