// Arithmetic on AMD GPUs.
#ifndef WAVECAST_TARGET_GFX_MATH_H
#define WAVECAST_TARGET_GFX_MATH_H

#include "wavecast/target/builtin_math.h"
#include "wavecast/target/gfx.h"
#include "wavecast/target/gfx_square_root.h"

namespace wavecast::math {

template <>
struct Scale<float> {
  static constexpr bool kExists = true;
  static WAVECAST_FN float run(float x, i32 exponent) {
    return __builtin_amdgcn_ldexpf(x, exponent);
  }
};

template <class Half>
WAVECAST_FN Vector<Half, 2> fused_pair(Vector<Half, 2> a, Vector<Half, 2> b, Vector<Half, 2> c) {
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  return {static_cast<Half>(__builtin_fmaf16(a.x, b.x, c.x)),
          static_cast<Half>(__builtin_fmaf16(a.y, b.y, c.y))};
#endif
}

template <class Function, class Half>
struct VectorPair {
  static constexpr int kLanes = 2;
  static WAVECAST_FN Pack<16, 2> run(Pack<16, 2> x, Pack<16, 2> y, Pack<16, 2> z = {}) {
    const auto a = bit_cast<Vector<Half, 2>>(x);
    const auto b = bit_cast<Vector<Half, 2>>(y);
    if constexpr (kIsSame<Function, Fma>) {
      return bit_cast<Pack<16, 2>>(fused_pair<Half>(a, b, bit_cast<Vector<Half, 2>>(z)));
    } else {
      return bit_cast<Pack<16, 2>>(kIsSame<Function, Add>   ? a + b
                                   : kIsSame<Function, Sub> ? a - b
                                                            : a * b);
    }
  }
};

#define WAVECAST_PACKED(format, Half)                           \
  template <>                                                   \
  struct Packed<Add, Dtype::format> : VectorPair<Add, Half> {}; \
  template <>                                                   \
  struct Packed<Sub, Dtype::format> : VectorPair<Sub, Half> {}; \
  template <>                                                   \
  struct Packed<Mul, Dtype::format> : VectorPair<Mul, Half> {}; \
  template <>                                                   \
  struct Packed<Fma, Dtype::format> : VectorPair<Fma, Half> {}

WAVECAST_PACKED(f16, _Float16);
#ifdef __gfx1250__
WAVECAST_PACKED(bf16, __bf16);
#endif
#undef WAVECAST_PACKED

}  // namespace wavecast::math

#endif
