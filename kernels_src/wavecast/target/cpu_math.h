// Arithmetic on the CPU. Before x86-64-v3 there is no fused multiply-add.
#ifndef WAVECAST_TARGET_CPU_MATH_H
#define WAVECAST_TARGET_CPU_MATH_H

#include "wavecast/math/native.h"

#if defined(__FMA__) || defined(__aarch64__)
#include "wavecast/target/builtin_math.h"
#endif

namespace wavecast::math {

WAVECAST_FN float square_root(float x) { return __builtin_sqrtf(x); }

}  // namespace wavecast::math

#endif
