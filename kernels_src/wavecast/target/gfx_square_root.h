// The correctly rounded square root on AMD GPUs.
#ifndef WAVECAST_TARGET_GFX_SQUARE_ROOT_H
#define WAVECAST_TARGET_GFX_SQUARE_ROOT_H

#include "wavecast/types.h"

namespace wavecast::math {

// The instruction is within 1 ulp and flushes subnormals, and hipRTC 5 leaves it at that. The exact
// root lies past the midpoint to a neighbour just when x lies past the product of the two.
WAVECAST_FN float square_root(float x) {
  const bool is_tiny = x < 0x1p-96F;
  const float scaled = is_tiny ? x * 0x1p32F : x;
  const float near = __builtin_amdgcn_sqrtf(scaled);
  const auto below = bit_cast<float>(bit_cast<u32>(near) - 1);
  const auto above = bit_cast<float>(bit_cast<u32>(near) + 1);
  float root = __builtin_fmaf(-below, near, scaled) <= 0 ? below : near;
  root = __builtin_fmaf(-above, near, scaled) > 0 ? above : root;
  return is_tiny ? root * 0x1p-16F : root;
}

}  // namespace wavecast::math

#endif
