// The basic arithmetic operations. function.h describes `at` and `odd`. In Add, Sub, Mul and Div,
// `at` takes doubles and integers too.
#ifndef WAVECAST_MATH_ARITHMETIC_H
#define WAVECAST_MATH_ARITHMETIC_H

#include "wavecast/math/function.h"

namespace wavecast::math {

struct Add : Arithmetic {
  template <class T>
  static WAVECAST_FN T at(T a, T b) {
    return a + b;
  }
  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real a, Real b) {
    const Real sum = to_odd(two_sum(a, b));
    if constexpr (R == Round::down || kOnHost) {
      // x - x is -0 when rounding down, and +0 otherwise.
      const Bits<Real> zero = R == Round::down ? sign_of(a) | sign_of(b) : sign_of(a) & sign_of(b);
      return bit_cast<Real>(bits_of(magnitude_of(sum)) == 0 ? zero : bits_of(sum));
    } else {
      return sum;
    }
  }
};

struct Sub : Arithmetic {
  template <class T>
  static WAVECAST_FN T at(T a, T b) {
    return a - b;
  }
  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real a, Real b) {
    return Add::odd<R>(a, flip_sign(b));
  }
};

struct Mul : Arithmetic {
  template <class T>
  static WAVECAST_FN T at(T a, T b) {
    return a * b;
  }
  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real a, Real b) {
    if constexpr (kIsDouble<Real>) {
      return a * b;
    } else {
      return to_odd(two_product(a, b));
    }
  }
};

struct Div : Arithmetic {
  template <class T>
  static WAVECAST_FN T at(T a, T b) {
    return a / b;
  }
  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real a, Real b) {
    const Real quotient = a / b;
    if constexpr (kIsDouble<Real>) {
      // No sticky bit is needed. A quotient of two f32s either fits 25 bits, and is exact, or lies
      // many f64 ulps from every such number, so the nearest f64 is on the same side of each
      // rounding boundary.
      return quotient;
    } else {
      return to_odd<Real>({quotient, flip_sign(remainder_of(a, quotient, b), sign_of(b))});
    }
  }
};

struct Rcp : Arithmetic {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return 1 / x;
  }
  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real x) {
    return Div::odd<R>(Real{1}, x);
  }
};

struct Fma : Arithmetic {
  static constexpr bool kIsFused = true;
  static WAVECAST_FN float at(float a, float b, float c) { return multiply_add(a, b, c); }
  template <Round R, class Real>
  static WAVECAST_FN Real odd(Real a, Real b, Real c) {
    return Add::odd<R>(pinned(a * b), c);
  }
};

// Function's result clamped to [0, 1], or 0 for NaN. Rounding is monotonic and keeps 0 and 1, so
// the clamp may come first.
template <class Function>
struct Clamped : Function {
  template <class... Reals>
  static WAVECAST_FN auto at(Reals... x) {
    return clamp(Function::at(x...));
  }
  template <Round R, class... Reals>
  static WAVECAST_FN auto odd(Reals... x) {
    return clamp(Function::template odd<R>(x...));
  }

 private:
  template <class Real>
  static WAVECAST_FN Real clamp(Real x) {
    return bit_cast<Real>(!is_nan(x) && x > 0 ? bits_of(lesser(x, Real{1})) : 0);
  }
};

}  // namespace wavecast::math

#endif
