// The familiar names of the f32 functions.
#ifndef WAVECAST_FAMILIAR_F32_H
#define WAVECAST_FAMILIAR_F32_H

#include "wavecast/familiar/define.h"
#include "wavecast/familiar/infinity.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-std-namespace-modification)
#define WAVECAST_F32(arity, name, function) \
  WAVECAST_NAME##arity(float, float, name, wavecast::function) namespace std { using ::name; }

// clang-format off
WAVECAST_F32(1, expf, exp)      WAVECAST_F32(1, exp2f, exp2)    WAVECAST_F32(1, exp10f, exp10)
WAVECAST_F32(1, logf, log)      WAVECAST_F32(1, log2f, log2)    WAVECAST_F32(1, log10f, log10)
WAVECAST_F32(1, sinf, sin)      WAVECAST_F32(1, cosf, cos)      WAVECAST_F32(1, tanhf, tanh)
WAVECAST_F32(1, erff, erf)      WAVECAST_F32(1, sqrtf, sqrt)    WAVECAST_F32(1, rsqrtf, rsqrt)
WAVECAST_F32(1, floorf, floor)  WAVECAST_F32(1, ceilf, ceil)    WAVECAST_F32(1, truncf, trunc)
WAVECAST_F32(1, rintf, rint)    WAVECAST_F32(1, roundf, round)  WAVECAST_F32(1, fabsf, abs)
WAVECAST_F32(2, fmaxf, max)     WAVECAST_F32(2, fminf, min)     WAVECAST_F32(3, fmaf, fma)
// The vendors' fast, approximate intrinsics are the accurate functions here.
WAVECAST_F32(1, __expf, exp)    WAVECAST_F32(1, __logf, log)    WAVECAST_F32(1, __log2f, log2)
WAVECAST_F32(1, __sinf, sin)    WAVECAST_F32(1, __cosf, cos)    WAVECAST_F32(2, __fdividef, div)
WAVECAST_F32(1, __frcp_rn, rcp) WAVECAST_F32(1, __fsqrt_rn, sqrt)
WAVECAST_F32(2, __fadd_rn, add) WAVECAST_F32(2, __fsub_rn, sub) WAVECAST_F32(2, __fmul_rn, mul)
WAVECAST_F32(2, __fdiv_rn, div) WAVECAST_F32(3, __fmaf_rn, fma)
WAVECAST_F32(1, nearbyintf, rint)
WAVECAST_F32(2, copysignf, math::with_sign_of)
#undef WAVECAST_F32

WAVECAST_NAME(float, __saturatef, (float a), wavecast::add_clamped(a, 0.0F))

#define WAVECAST_MODE(suffix, mode) \
  WAVECAST_NAME1(int, float, __float2int##suffix, wavecast::convert<int, wavecast::Round::mode>) \
  WAVECAST_NAME1(float, int, __int2float##suffix, wavecast::convert<float, wavecast::Round::mode>)
WAVECAST_MODE(_rn, nearest_even) WAVECAST_MODE(_rz, toward_zero)
WAVECAST_MODE(_rd, down)         WAVECAST_MODE(_ru, up)
#undef WAVECAST_MODE
// clang-format on

#ifndef INFINITY
#define INFINITY (+::wavecast::familiar::kInfinity)
#endif
#ifndef FLT_MAX
#define FLT_MAX 0x1.FFFFFEp127F
#endif

#ifndef M_PI
#define M_PI 3.14159265358979323846
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_LOG2E 1.44269504088896340736
#define M_LN2 0.69314718055994530942
#endif
// NOLINTEND(bugprone-reserved-identifier, bugprone-std-namespace-modification)

#endif
