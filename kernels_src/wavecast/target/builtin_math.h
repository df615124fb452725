// Clang's builtins, for targets on which each is one instruction and not a library call.
#ifndef WAVECAST_TARGET_BUILTIN_MATH_H
#define WAVECAST_TARGET_BUILTIN_MATH_H

#include "wavecast/math/native.h"

namespace wavecast::math {

template <>
struct Fused<float> {
  static constexpr bool kExists = true;
  static WAVECAST_FN float run(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
};
template <>
struct Fused<double> {
  static constexpr bool kExists = true;
  static WAVECAST_FN double run(double a, double b, double c) { return __builtin_fma(a, b, c); }
};

#define WAVECAST_WHOLE(mode, builtin)                            \
  template <>                                                    \
  struct Whole<Round::mode> {                                    \
    static constexpr bool kExists = true;                        \
    static WAVECAST_FN float run(float x) { return builtin(x); } \
  }
WAVECAST_WHOLE(nearest_even, __builtin_rintf);
WAVECAST_WHOLE(toward_zero, __builtin_truncf);
WAVECAST_WHOLE(down, __builtin_floorf);
WAVECAST_WHOLE(up, __builtin_ceilf);
#undef WAVECAST_WHOLE

}  // namespace wavecast::math

#endif
