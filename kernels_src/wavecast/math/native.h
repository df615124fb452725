// How a target offers arithmetic instructions: by specialising these templates.
#ifndef WAVECAST_MATH_NATIVE_H
#define WAVECAST_MATH_NATIVE_H

#include "wavecast/format.h"
#include "wavecast/round.h"

namespace wavecast::math {

struct Add;
struct Sub;
struct Mul;
struct Fma;

// Arithmetic on a pair of 16-bit floats. A specialisation has `static Pack<16, 2> run(Pack<16,
// 2>...)`, which rounds to nearest even.
template <class Function, Dtype D>
struct Packed {
  static constexpr int kLanes = 0;
};

// Fused multiply-add. A specialisation has `static Real run(Real, Real, Real)`.
template <class Real>
struct Fused {
  static constexpr bool kExists = false;
};

// ldexp. A specialisation has `static Real run(Real, i32)`.
template <class Real>
struct Scale {
  static constexpr bool kExists = false;
};

// Rounding to an integer in mode R. A specialisation has `static float run(float)`.
template <Round R>
struct Whole {
  static constexpr bool kExists = false;
};

}  // namespace wavecast::math

#endif
