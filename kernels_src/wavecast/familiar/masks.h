// The lanes that take part in the vendors' warp intrinsics.
#ifndef WAVECAST_FAMILIAR_MASKS_H
#define WAVECAST_FAMILIAR_MASKS_H

#include "wavecast/shuffle.h"

namespace wavecast::familiar {

// The lanes that a _sync intrinsic's mask names. CUDA's masks have 32 bits, so in a warp of 64 such
// a mask applies to each half. An operation whose `reach` is 32 lanes or fewer involves only the
// caller's half.
template <class Mask>
WAVECAST_FN Group masked(Mask mask, int reach, Site site) {
  if (sizeof(Mask) > 4 || kWarpSize == 32) return {mask & kLowMask<kWarpSize>, site};
  const u64 both = static_cast<u32>(mask) * 0x100000001ULL;
  return {reach <= 32 ? both & group_of(32, site).mask : both, site};
}

// For intrinsics with no mask: the lanes of the caller's `width` that are active at this call.
WAVECAST_FN Group active_lanes(int width, Site site) {
  return {group_of(width, site).mask, site, true};
}

}  // namespace wavecast::familiar

#endif
