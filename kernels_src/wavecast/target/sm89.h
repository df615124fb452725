// NVIDIA sm_89 and later, which convert OCP fp8. Narrowing always saturates, and widening gives
// f16.
#ifndef WAVECAST_TARGET_SM89_H
#define WAVECAST_TARGET_SM89_H

#include "wavecast/target/sm80.h"

// On sm_89 itself, these instructions need PTX 8.1, which came with CUDA 12.1.
#if __CUDA_ARCH__ >= 900 || __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201

namespace wavecast {

#define WAVECAST_FP8(format, ptx_type)                                           \
  template <>                                                                    \
  struct Narrow<Dtype::format, Round::nearest_even> {                            \
    static constexpr int kLanes = 4;                                             \
    static constexpr Overflow kOverflow = Overflow::saturates;                   \
    static WAVECAST_FN Pack<8, 4> run(Pack<32, 4> x) {                           \
      u32 word;                                                                  \
      asm("{.reg .b16 a, b;"                                                     \
          "cvt.rn.satfinite." ptx_type                                           \
          ".f32 a, %2, %1;"                                                      \
          "cvt.rn.satfinite." ptx_type                                           \
          ".f32 b, %4, %3;"                                                      \
          "mov.b32 %0, {a, b};}"                                                 \
          : "=r"(word)                                                           \
          : "f"(bit_cast<float>(x.words[0])), "f"(bit_cast<float>(x.words[1])),  \
            "f"(bit_cast<float>(x.words[2])), "f"(bit_cast<float>(x.words[3]))); \
      return {{word}};                                                           \
    }                                                                            \
  };                                                                             \
  template <>                                                                    \
  struct Widen<Dtype::format> {                                                  \
    static constexpr int kLanes = 4;                                             \
    static WAVECAST_FN Pack<32, 4> run(Pack<8, 4> x) {                           \
      Pack<16, 2> low;                                                           \
      Pack<16, 2> high;                                                          \
      asm("{.reg .b16 a, b; mov.b32 {a, b}, %2;"                                 \
          "cvt.rn.f16x2." ptx_type                                               \
          " %0, a;"                                                              \
          "cvt.rn.f16x2." ptx_type " %1, b;}"                                    \
          : "=r"(low.words[0]), "=r"(high.words[0])                              \
          : "r"(x.words[0]));                                                    \
      Pack<32, 4> result;                                                        \
      result.insert(0, Widen<Dtype::f16>::run(low));                             \
      result.insert(2, Widen<Dtype::f16>::run(high));                            \
      return result;                                                             \
    }                                                                            \
  }

WAVECAST_FP8(e4m3fn, "e4m3x2");
WAVECAST_FP8(e5m2, "e5m2x2");
#undef WAVECAST_FP8

}  // namespace wavecast

#endif
#endif
