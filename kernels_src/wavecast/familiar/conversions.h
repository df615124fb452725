// The vendors' conversion intrinsics, and their functions that build and split pairs.
#ifndef WAVECAST_FAMILIAR_CONVERSIONS_H
#define WAVECAST_FAMILIAR_CONVERSIONS_H

#include "wavecast/familiar/define.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
template <class Value>
WAVECAST_FN float castToFloat(Value x) {
  return wavecast::convert<float>(x);
}

template <class Value>
WAVECAST_FN Value castFromFloat(float x) {
  return wavecast::convert<Value>(x);
}

// clang-format off
#define WAVECAST_TO(To, mode, saturate) wavecast::convert<To, wavecast::Round::mode, saturate>

// In conversions, _sat clamps to the largest finite value. `word` is H as the names spell it.
#define WAVECAST_FROM_FLOAT(H, H2, word, suffix, mode, saturate)                         \
  WAVECAST_NAME1(H, float, __float2##word##suffix, WAVECAST_TO(H, mode, saturate))       \
  WAVECAST_NAME(H2, __float22##word##2##suffix, (float2 a),                              \
                WAVECAST_TO(H, mode, saturate)(wavecast::f32x2{a.x, a.y}))

#define WAVECAST_FLOAT_MODE(H, H2, word, suffix, mode)    \
  WAVECAST_FROM_FLOAT(H, H2, word, suffix, mode, false)   \
  WAVECAST_FROM_FLOAT(H, H2, word, suffix##_sat, mode, true)

#define WAVECAST_INTEGER(H, word, suffix, mode, I, name)                                 \
  WAVECAST_NAME1(I, H, __##word##2##name##suffix, WAVECAST_TO(I, mode, true))            \
  WAVECAST_NAME1(H, I, __##name##2##word##suffix, WAVECAST_TO(H, mode, false))           \
  WAVECAST_NAME1(H, I, __##name##2##word##suffix##_sat, WAVECAST_TO(H, mode, true))

#define WAVECAST_MODE(H, H2, word, suffix, mode, to_whole)                               \
  WAVECAST_FLOAT_MODE(H, H2, word, suffix, mode)                                         \
  WAVECAST_INTEGER(H, word, suffix, mode, wavecast::i32, int)                            \
  WAVECAST_INTEGER(H, word, suffix, mode, wavecast::u32, uint)                           \
  WAVECAST_INTEGER(H, word, suffix, mode, wavecast::i64, ll)                             \
  WAVECAST_INTEGER(H, word, suffix, mode, wavecast::u64, ull)                            \
  WAVECAST_NAME1(H, H, __##word##2##word##suffix, wavecast::to_whole)

#define WAVECAST_CONVERSIONS(H, H2, word)                                                \
  WAVECAST_MODE(H, H2, word, _rn, nearest_even, rint)                                    \
  WAVECAST_MODE(H, H2, word, _rz, toward_zero, trunc)                                    \
  WAVECAST_MODE(H, H2, word, _rd, down, floor)                                           \
  WAVECAST_MODE(H, H2, word, _ru, up, ceil)                                              \
  WAVECAST_MODE(H, H2, word, _rna, nearest_away, round)                                  \
  WAVECAST_FLOAT_MODE(H, H2, word, _ro, odd)                                             \
  WAVECAST_NAME1(H, float, __float2##word, H)                                            \
  WAVECAST_NAME1(H, double, __double2##word, H)                                          \
  WAVECAST_NAME1(float, H, __##word##2float, float)                                      \
  WAVECAST_NAME1(H, wavecast::u16, __ushort_as_##word, H::from_bits)                     \
  WAVECAST_NAME1(H, wavecast::i16, __short_as_##word, H::from_bits)                      \
  WAVECAST_NAME(wavecast::u16, __##word##_as_ushort, (H a), a.bits)                      \
  WAVECAST_NAME(wavecast::i16, __##word##_as_short, (H a), a.bits)                       \
  WAVECAST_NAME2(H2, H, make_##word##2, wavecast::pair_of)                               \
  WAVECAST_NAME2(H2, H, __halves2##word##2, wavecast::pair_of)                           \
  WAVECAST_NAME1(H2, H, __##word##2##word##2, wavecast::broadcast)                       \
  WAVECAST_NAME1(H2, float, __float2##word##2_rn, wavecast::broadcast<H>)                \
  WAVECAST_NAME(H2, __floats2##word##2_rn, (float a, float b),                           \
                wavecast::convert<H>(wavecast::f32x2{a, b}))                             \
  WAVECAST_NAME(float2, __##word##22float2, (H2 a), make_float2(a.x, a.y))               \
  WAVECAST_NAME1(H, H2, __low2##word, wavecast::low)                                     \
  WAVECAST_NAME1(H, H2, __high2##word, wavecast::high)                                   \
  WAVECAST_NAME(H2, __low2##word##2, (H2 a), wavecast::lows(a, a))                       \
  WAVECAST_NAME(H2, __high2##word##2, (H2 a), wavecast::highs(a, a))                     \
  WAVECAST_NAME2(H2, H2, __lows2##word##2, wavecast::lows)                               \
  WAVECAST_NAME2(H2, H2, __highs2##word##2, wavecast::highs)
// clang-format on

// renames.h may have made `half` a macro, which must not expand where it is pasted into names.
#ifdef half
#pragma push_macro("half")
#undef half
WAVECAST_CONVERSIONS(__half, __half2, half)
#pragma pop_macro("half")
#else
WAVECAST_CONVERSIONS(__half, __half2, half)
#endif
WAVECAST_CONVERSIONS(__nv_bfloat16, __nv_bfloat162, bfloat16)

#undef WAVECAST_CONVERSIONS
#undef WAVECAST_MODE
#undef WAVECAST_INTEGER
#undef WAVECAST_FLOAT_MODE
#undef WAVECAST_FROM_FLOAT
#undef WAVECAST_TO
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
