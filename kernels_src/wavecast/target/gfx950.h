// gfx950: OCP fp8, bf16, and scaled fp6 and fp4, used here with a scale of one.
#ifndef WAVECAST_TARGET_GFX950_H
#define WAVECAST_TARGET_GFX950_H

#include "wavecast/target/gfx_ocp.h"

namespace wavecast {

template <>
struct Narrow<Dtype::bf16, Round::nearest_even> : PairNarrow<__bf16> {};

template <>
struct Narrow<Dtype::e2m1, Round::nearest_even> {
  static constexpr int kLanes = 8;
  static constexpr Overflow kOverflow = Overflow::unknown;

  template <int Byte>
  static WAVECAST_FN u32 fill(u32 word, const Pack<32, 8>& x) {
    return __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(word, float_lane(x, 2 * Byte),
                                                    float_lane(x, 2 * Byte + 1), 1.0F, Byte);
  }

  static WAVECAST_FN Pack<4, 8> run(Pack<32, 8> x) {
    return {{fill<3>(fill<2>(fill<1>(fill<0>(0, x), x), x), x)}};
  }
};

template <>
struct Widen<Dtype::e2m1> {
  static constexpr int kLanes = 8;

  template <int Byte>
  static WAVECAST_FN Pack<32, 2> pair(u32 word) {
    return bit_cast<Pack<32, 2>>(__builtin_amdgcn_cvt_scalef32_pk_f32_fp4(word, 1.0F, Byte));
  }

  static WAVECAST_FN Pack<32, 8> run(Pack<4, 8> x) {
    Pack<32, 8> result;
    result.insert(0, pair<0>(x.words[0]));
    result.insert(2, pair<1>(x.words[0]));
    result.insert(4, pair<2>(x.words[0]));
    result.insert(6, pair<3>(x.words[0]));
    return result;
  }
};

template <Dtype To>
struct Fp6Narrow {
  static constexpr int kLanes = 32;
  static constexpr Overflow kOverflow = Overflow::unknown;

  static WAVECAST_FN Pack<6, 32> run(Pack<32, 32> x) {
    // The instruction interleaves its two inputs.
    Vector<float, 16> even;
    Vector<float, 16> odd;
    for_lanes<16>([&](int i) WAVECAST_INLINE {
      even[i] = float_lane(x, 2 * i);
      odd[i] = float_lane(x, 2 * i + 1);
    });
    Vector<u32, 6> words;
    if constexpr (To == Dtype::e2m3) {
      words = __builtin_amdgcn_cvt_scalef32_2xpk16_fp6_f32(even, odd, 1.0F);
    } else {
      words = __builtin_amdgcn_cvt_scalef32_2xpk16_bf6_f32(even, odd, 1.0F);
    }
    return from_words<Pack<6, 32>>(apart_from(even, apart_from(odd, words)));
  }
};

template <Dtype From>
struct Fp6Widen {
  static constexpr int kLanes = 32;

  static WAVECAST_FN Pack<32, 32> run(Pack<6, 32> x) {
    if constexpr (From == Dtype::e2m3) {
      return bit_cast<Pack<32, 32>>(__builtin_amdgcn_cvt_scalef32_pk32_f32_fp6(to_words(x), 1.0F));
    } else {
      return bit_cast<Pack<32, 32>>(__builtin_amdgcn_cvt_scalef32_pk32_f32_bf6(to_words(x), 1.0F));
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
