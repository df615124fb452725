// Comparisons, classification, neg, abs, min, max and relu. Most take integers too.
#ifndef WAVECAST_MATH_ORDER_H
#define WAVECAST_MATH_ORDER_H

#include "wavecast/math/function.h"

namespace wavecast::math {

// The result is 1 or 0. The host tests for NaN explicitly, since -ffast-math assumes that there is
// none.
#define WAVECAST_COMPARISON(Name, relation, if_unordered)                       \
  struct Name : Exact {                                                         \
    template <class T>                                                          \
    static WAVECAST_FN T at(T a, T b) {                                         \
      return kOnHost && (is_nan(a) || is_nan(b)) ? (if_unordered) : (relation); \
    }                                                                           \
  }
WAVECAST_COMPARISON(Eq, a == b, false);
WAVECAST_COMPARISON(Ne, a != b, true);
WAVECAST_COMPARISON(Lt, a < b, false);
WAVECAST_COMPARISON(Le, a <= b, false);
WAVECAST_COMPARISON(Gt, a > b, false);
WAVECAST_COMPARISON(Ge, a >= b, false);
#undef WAVECAST_COMPARISON

struct IsNan : Exact {
  template <class T>
  static WAVECAST_FN T at(T x) {
    return is_nan(x);
  }
};

struct IsInf : Exact {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return is_infinite(x);
  }
};

struct Neg : Exact {
  template <class T>
  static WAVECAST_FN T at(T x) {
    if constexpr (kIsReal<T>) {
      return flip_sign(x);
    } else {
      return -x;
    }
  }
};

struct Abs : Exact {
  template <class T>
  static WAVECAST_FN T at(T x) {
    if constexpr (kIsReal<T>) {
      return magnitude_of(x);
    } else {
      return greater<T>(x, 0) - lesser<T>(x, 0);
    }
  }
};

template <bool Greatest, bool KeepsNan>
struct Extreme : Exact {
  template <class T>
  static WAVECAST_FN T at(T a, T b) {
    const T ordered = Greatest ? greater(a, b) : lesser(a, b);
    if constexpr (kIsReal<T>) {
      // Equal numbers have different bits only if they are +0 and -0, and then -0 counts as the
      // lesser.
      const Bits<T> merged = Greatest ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b);
      Bits<T> result = a == b ? merged : bits_of(ordered);
      result = is_nan(a) ? bits_of(KeepsNan ? a : b) : result;
      return bit_cast<T>(is_nan(b) ? bits_of(KeepsNan ? b : a) : result);
    } else {
      return ordered;
    }
  }
};
using Min = Extreme<false, false>;
using Max = Extreme<true, false>;
using MinNan = Extreme<false, true>;
using MaxNan = Extreme<true, true>;

struct Relu : Exact {
  template <class T>
  static WAVECAST_FN T at(T x) {
    return x <= 0 ? 0 : x;
  }
};

}  // namespace wavecast::math

#endif
