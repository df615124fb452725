// AMD's fp8 instructions. The same instructions mean fnuz on gfx942 and OCP on later chips. Whether
// they saturate depends on a mode bit, so their inputs are clamped first.
#ifndef WAVECAST_TARGET_GFX_FP8_H
#define WAVECAST_TARGET_GFX_FP8_H

#include "wavecast/target/gfx.h"

namespace wavecast {

enum class Fp8 : u8 { e4m3, e5m2 };

template <Fp8 Kind>
struct Fp8Narrow {
  static constexpr int kLanes = 4;
  static constexpr Overflow kOverflow = Overflow::unknown;

  template <bool High>
  static WAVECAST_FN i32 fill_half(float a, float b, i32 word) {
    if constexpr (Kind == Fp8::e4m3) {
      return __builtin_amdgcn_cvt_pk_fp8_f32(a, b, word, High);
    } else {
      return __builtin_amdgcn_cvt_pk_bf8_f32(a, b, word, High);
    }
  }

  static WAVECAST_FN Pack<8, 4> run(Pack<32, 4> x) {
    // Each instruction writes one half and keeps the other. Both get written, so the word starts as
    // an input whose register is free by then, and needs no zeroing.
    const i32 low = fill_half<false>(float_lane(x, 0), float_lane(x, 1), bit_cast<i32>(x.words[0]));
    return bit_cast<Pack<8, 4>>(fill_half<true>(float_lane(x, 2), float_lane(x, 3), low));
  }
};

template <Fp8 Kind>
struct Fp8Widen {
  static constexpr int kLanes = 4;

  template <bool High>
  static WAVECAST_FN Pack<32, 2> widen_half(i32 word) {
    if constexpr (Kind == Fp8::e4m3) {
      return bit_cast<Pack<32, 2>>(__builtin_amdgcn_cvt_pk_f32_fp8(word, High));
    } else {
      return bit_cast<Pack<32, 2>>(__builtin_amdgcn_cvt_pk_f32_bf8(word, High));
    }
  }

  static WAVECAST_FN Pack<32, 4> run(Pack<8, 4> x) {
    Pack<32, 4> result;
    result.insert(0, widen_half<false>(bit_cast<i32>(x)));
    result.insert(2, widen_half<true>(bit_cast<i32>(x)));
    return result;
  }
};

}  // namespace wavecast

#endif
