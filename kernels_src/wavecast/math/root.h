// sqrt and rsqrt. The f64 forms start from the f32 result, and refine it.
#ifndef WAVECAST_MATH_ROOT_H
#define WAVECAST_MATH_ROOT_H

#include "wavecast/math/function.h"

namespace wavecast::math {

struct Sqrt : Arithmetic {
  static WAVECAST_FN float at(float x) { return square_root(x); }

  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real x) {
    const Real root = square_root(static_cast<float>(x));
    const Real rest = multiply_add(-root, root, x);
    if constexpr (kIsDouble<Real>) {
      // A root can be within 2^-49 of a tie between f32s, so the second-order term counts.
      const Real half_inverse = 0.5 / root;
      const Real step = rest * half_inverse;
      return rest < 0 || rest > 0 ? join<Real>({root, step - step * step * half_inverse}) : root;
    } else {
      return to_odd<Real>({root, rest});
    }
  }
};

// No target's rsqrt instruction is used: none is correctly rounded, so their bits would differ.
struct Rsqrt : Approximate {
  static WAVECAST_FN float at(float x) {
    const bool is_tiny = x < 0x1p-100F;
    const float scaled = is_tiny ? x * 0x1p64F : x;
    // The "fast inverse square root" estimate: halving the bits halves the exponent, which is right
    // to 4%. Each Newton step then squares the error.
    auto guess = bit_cast<float>(0x5F375A86 - (bits_of(scaled) >> 1));
    WAVECAST_UNROLL
    for (int step = 0; step < 2; ++step) {
      guess *= multiply_add(scaled * guess, -0.5F * guess, 1.5F);
    }
    const float result = refine(scaled, guess) * (is_tiny ? 0x1p32F : 1);
    const float special = x == 0  ? with_sign_of(infinity<float>(), x)
                          : x > 0 ? 0
                                  : bit_cast<float>(RealTraits<float>::kNan);
    return x > 0 && x < infinity<float>() ? result : special;
  }

  static WAVECAST_FN double at(double x) {
    const double guess = at(static_cast<float>(x));
    return x > 0 && x < infinity<double>() ? refine(x, guess) : guess;
  }

 private:
  // With g the guess and e = 1 - x g^2, the result is g / sqrt(1 - e), or about g (1 + e / 2 + 3
  // e^2 / 8).
  template <class Real>
  static WAVECAST_FN Real refine(Real x, Real guess) {
    const Sum<Real> root = two_product(x, guess);
    const Real e = multiply_add(-root.low, guess, remainder_of(Real{1}, root.high, guess));
    return join<Real>({guess, guess * (e * horner(e, Real{0.5}, Real{0.375}))});
  }
};

}  // namespace wavecast::math

#endif
