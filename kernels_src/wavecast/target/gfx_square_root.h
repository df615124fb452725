// The correctly rounded square root on AMD GPUs.
#ifndef WAVECAST_TARGET_GFX_SQUARE_ROOT_H
#define WAVECAST_TARGET_GFX_SQUARE_ROOT_H

#include "wavecast/types.h"

namespace wavecast::math {

// v_sqrt_f32 is within 1 ulp and flushes subnormals, and hipRTC 5 does not correct it. The exact
// root is past the midpoint of two adjacent floats exactly when x is past their product, and an FMA
// gives the sign of that difference.
WAVECAST_FN float square_root(float x) {
  const bool is_tiny = x < 0x1p-96F;
  const float scaled = is_tiny ? x * 0x1p32F : x;
  const float estimate = __builtin_amdgcn_sqrtf(scaled);
  const auto below = bit_cast<float>(bit_cast<u32>(estimate) - 1);
  const auto above = bit_cast<float>(bit_cast<u32>(estimate) + 1);
  float root = __builtin_fmaf(-below, estimate, scaled) <= 0 ? below : estimate;
  root = __builtin_fmaf(-above, estimate, scaled) > 0 ? above : root;
  return is_tiny ? root * 0x1p-16F : root;
}

}  // namespace wavecast::math

#endif
