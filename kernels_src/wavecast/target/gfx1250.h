// gfx1250: OCP fp8, bf16, and its own family of scaled fp6 and fp4, used here with a scale of one.
#ifndef WAVECAST_TARGET_GFX1250_H
#define WAVECAST_TARGET_GFX1250_H

#include "wavecast/target/gfx_ocp.h"

// Some LLVM versions know the chip but not these instructions.
#if __has_builtin(__builtin_amdgcn_cvt_scalef32_pk16_fp6_f32)

namespace wavecast {

template <>
struct Narrow<Dtype::bf16, Round::nearest_even> : PairNarrow<__bf16> {};

// Four e8m0 scales of one. The widening instructions may read a lane's scale from the lane 16 below
// it, which may be inactive. So the scale has to stay a literal, and out of the vector registers.
constexpr u32 kUnitScales = 0x7F7F7F7F;

template <>
struct Narrow<Dtype::e2m1, Round::nearest_even> {
  static constexpr int kLanes = 8;
  static constexpr Overflow kOverflow = Overflow::unknown;
  static WAVECAST_FN Pack<4, 8> run(Pack<32, 8> x) {
    return {{__builtin_amdgcn_cvt_scalef32_pk8_fp4_f32(bit_cast<Vector<float, 8>>(x), 1.0F)}};
  }
};

template <>
struct Widen<Dtype::e2m1> {
  static constexpr int kLanes = 8;
  static WAVECAST_FN Pack<32, 8> run(Pack<4, 8> x) {
    const u32 word = x.words[0];
    return bit_cast<Pack<32, 8>>(
        apart_from(word, __builtin_amdgcn_cvt_scale_pk8_f32_fp4(word, kUnitScales, 0)));
  }
};

template <Dtype To>
struct Fp6Narrow {
  static constexpr int kLanes = 16;
  static constexpr Overflow kOverflow = Overflow::unknown;
  static WAVECAST_FN Pack<6, 16> run(Pack<32, 16> x) {
    const auto values = bit_cast<Vector<float, 16>>(x);
    if constexpr (To == Dtype::e2m3) {
      return from_words<Pack<6, 16>>(__builtin_amdgcn_cvt_scalef32_pk16_fp6_f32(values, 1.0F));
    } else {
      return from_words<Pack<6, 16>>(__builtin_amdgcn_cvt_scalef32_pk16_bf6_f32(values, 1.0F));
    }
  }
};

template <Dtype From>
struct Fp6Widen {
  static constexpr int kLanes = 16;
  static WAVECAST_FN Pack<32, 16> run(Pack<6, 16> x) {
    if constexpr (From == Dtype::e2m3) {
      return bit_cast<Pack<32, 16>>(
          __builtin_amdgcn_cvt_scale_pk16_f32_fp6(to_words(x), kUnitScales, 0));
    } else {
      return bit_cast<Pack<32, 16>>(
          __builtin_amdgcn_cvt_scale_pk16_f32_bf6(to_words(x), kUnitScales, 0));
    }
  }
};

template <>
struct Narrow<Dtype::e2m3, Round::nearest_even> : Fp6Narrow<Dtype::e2m3> {};
template <>
struct Narrow<Dtype::e3m2, Round::nearest_even> : Fp6Narrow<Dtype::e3m2> {};
template <>
struct Widen<Dtype::e2m3> : Fp6Widen<Dtype::e2m3> {};
template <>
struct Widen<Dtype::e3m2> : Fp6Widen<Dtype::e3m2> {};

}  // namespace wavecast

#endif
#endif
