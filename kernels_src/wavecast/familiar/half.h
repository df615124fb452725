// The familiar arithmetic, comparisons and functions of f16, bf16 and their pairs.
#ifndef WAVECAST_FAMILIAR_HALF_H
#define WAVECAST_FAMILIAR_HALF_H

#include "wavecast/familiar/define.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
// In arithmetic, _sat clamps to [0, 1].
#define WAVECAST_ARITHMETIC(H, H2, arity, name)                                 \
  WAVECAST_NAME##arity(H, H, __h##name, wavecast::name)                         \
      WAVECAST_NAME##arity(H2, H2, __h##name##2, wavecast::name)                \
          WAVECAST_NAME##arity(H, H, __h##name##_sat, wavecast::name##_clamped) \
              WAVECAST_NAME##arity(H2, H2, __h##name##2_sat, wavecast::name##_clamped)

#define WAVECAST_BOTH(H, H2, arity, single, pair, name) \
  WAVECAST_NAME##arity(H, H, single, wavecast::name)    \
      WAVECAST_NAME##arity(H2, H2, pair, wavecast::name)

#define WAVECAST_COMPARISON(H, H2, name)               \
  WAVECAST_NAME2(bool, H, __h##name, wavecast::name)   \
  WAVECAST_NAME2(H2, H2, __h##name##2, wavecast::name) \
  WAVECAST_NAME2(bool, H2, __hb##name##2, wavecast::all_##name)

#define WAVECAST_FUNCTION(H, H2, name) WAVECAST_BOTH(H, H2, 1, h##name, h2##name, name)

// clang-format off
#define WAVECAST_HALF(H, H2)                                                         \
  WAVECAST_ARITHMETIC(H, H2, 2, add)                                                 \
  WAVECAST_ARITHMETIC(H, H2, 2, sub)                                                 \
  WAVECAST_ARITHMETIC(H, H2, 2, mul)                                                 \
  WAVECAST_ARITHMETIC(H, H2, 3, fma)                                                 \
  WAVECAST_BOTH(H, H2, 2, __hdiv, __h2div, div)                                      \
  WAVECAST_BOTH(H, H2, 1, __hneg, __hneg2, neg)                                      \
  WAVECAST_BOTH(H, H2, 1, __hneq, __hneq2, neg)                                      \
  WAVECAST_BOTH(H, H2, 1, __habs, __habs2, abs)                                      \
  WAVECAST_BOTH(H, H2, 2, __hmax, __hmax2, max)                                      \
  WAVECAST_BOTH(H, H2, 2, __hmin, __hmin2, min)                                      \
  WAVECAST_BOTH(H, H2, 2, __hmax_nan, __hmax2_nan, max_nan)                          \
  WAVECAST_BOTH(H, H2, 2, __hmin_nan, __hmin2_nan, min_nan)                          \
  WAVECAST_COMPARISON(H, H2, eq)  WAVECAST_COMPARISON(H, H2, ne)                     \
  WAVECAST_COMPARISON(H, H2, lt)  WAVECAST_COMPARISON(H, H2, le)                     \
  WAVECAST_COMPARISON(H, H2, gt)  WAVECAST_COMPARISON(H, H2, ge)                     \
  WAVECAST_NAME1(bool, H, __hisnan, wavecast::isnan)                                 \
  WAVECAST_NAME1(H2, H2, __hisnan2, wavecast::isnan)                                 \
  WAVECAST_NAME(int, __hisinf, (H a), !wavecast::isinf(a) ? 0 : a.bits >> 15 ? -1 : 1) \
  WAVECAST_FUNCTION(H, H2, exp)   WAVECAST_FUNCTION(H, H2, exp2)                     \
  WAVECAST_FUNCTION(H, H2, exp10) WAVECAST_FUNCTION(H, H2, log)                      \
  WAVECAST_FUNCTION(H, H2, log2)  WAVECAST_FUNCTION(H, H2, log10)                    \
  WAVECAST_FUNCTION(H, H2, sin)   WAVECAST_FUNCTION(H, H2, cos)                      \
  WAVECAST_FUNCTION(H, H2, tanh)  WAVECAST_FUNCTION(H, H2, sqrt)                     \
  WAVECAST_FUNCTION(H, H2, rsqrt) WAVECAST_FUNCTION(H, H2, rcp)                      \
  WAVECAST_FUNCTION(H, H2, floor) WAVECAST_FUNCTION(H, H2, ceil)                     \
  WAVECAST_FUNCTION(H, H2, trunc) WAVECAST_FUNCTION(H, H2, rint)                     \
  WAVECAST_NAME1(float, H2, __low2float, wavecast::low)                              \
  WAVECAST_NAME1(float, H2, __high2float, wavecast::high)                            \
  WAVECAST_NAME1(H2, H2, __lowhigh2highlow, wavecast::swap)
// clang-format on

WAVECAST_HALF(__half, __half2)
WAVECAST_HALF(__nv_bfloat16, __nv_bfloat162)

#undef WAVECAST_HALF
#undef WAVECAST_FUNCTION
#undef WAVECAST_COMPARISON
#undef WAVECAST_BOTH
#undef WAVECAST_ARITHMETIC
// NOLINTEND(bugprone-reserved-identifier)

#endif
