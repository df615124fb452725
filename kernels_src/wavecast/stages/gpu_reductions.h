// Reductions on a GPU: over a pack, then a thread's packs, then the thread group. Pack i of a tile
// belongs to thread i modulo the group's size, so merging in halves at each level gives the
// documented order of a sum, whatever that size is.
#ifndef WAVECAST_STAGES_GPU_REDUCTIONS_H
#define WAVECAST_STAGES_GPU_REDUCTIONS_H

#include "wavecast/stages/reductions.h"
#include "wavecast/threads.h"

namespace wavecast::stages {

// Over the `Run` lanes from `First` on.
template <class Reduction, u32 Run = kLanes, u32 First = 0, u32 Stride = 1, class Lanes>
WAVECAST_FN auto reduce_pack(Lanes x) {
  if constexpr (Stride == Run) {
    return +x[First];
  } else {
    return Reduction::merge(reduce_pack<Reduction, Run, First, 2 * Stride>(x),
                            reduce_pack<Reduction, Run, First + Stride, 2 * Stride>(x));
  }
}

#ifndef __CUDACC_RTC__
// These two forms lead to packed instructions.
WAVECAST_FN float sum_of_pack(Floats x) {
  const auto fours = x.lo + x.hi;
  const auto twos = fours.lo + fours.hi;
  return twos.x + twos.y;
}

WAVECAST_FN u32 maximum_of_pack(Halves x) {
  const auto fours = __builtin_elementwise_max(x.lo, x.hi);
  const auto twos = __builtin_elementwise_max(fours.lo, fours.hi);
  return greater(twos.x, twos.y);
}
#else
WAVECAST_FN float sum_of_pack(Floats x) { return reduce_pack<Sum>(x); }
#endif

// Over each `lanes` neighbouring lanes of the warp, a power of two, or over all of them if that is
// more. All get the result. Every lane of the warp that has not returned makes the call.
template <class Reduction, u32 Step = kWarpSize / 2, class T>
WAVECAST_FN T reduce_lanes(T value, u32 lanes) {
  if (Step < lanes) {
    const Group warp{kLowMask<kWarpSize>, Site::here()};
    value = Reduction::merge(value,
                             bit_cast<T>(target::read_partner<Step>(bit_cast<u32>(value), warp)));
  }
  if constexpr (Step > 1) value = reduce_lanes<Reduction, Step / 2>(value, lanes);
  return value;
}

// Adds each lane to the same lane of the workgroup's other warps, whose number is a power of two.
// Every warp does that for itself, which saves a barrier. `shared` has room for each thread.
WAVECAST_FN float sum_of_warps(float value, float* shared, u32 thread, u32 threads) {
  shared[thread] = value;
  sync_block();
  // What is read beyond the workgroup is not added.
  const float* const own = shared + thread % kWarpSize;
  float sums[8];
  WAVECAST_UNROLL
  for (u32 warp = 0; warp < 4; ++warp) sums[warp] = own[warp * kWarpSize];
  if (threads > 4 * kWarpSize) {
    WAVECAST_UNROLL
    for (u32 warp = 4; warp < 8; ++warp) sums[warp] = own[warp * kWarpSize];
    if (kLargestWorkgroup > 8 * kWarpSize && threads > 8 * kWarpSize) {
      WAVECAST_UNROLL
      for (u32 warp = 0; warp < 8; ++warp) sums[warp] += own[(warp + 8) * kWarpSize];
    }
    WAVECAST_UNROLL
    for (u32 warp = 0; warp < 4; ++warp) sums[warp] += sums[warp + 4];
  }
  if (threads > 2 * kWarpSize) return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  return threads > kWarpSize ? sums[0] + sums[1] : sums[0];
}

// The greatest of the warps' values. All lanes of a warp have the same one.
template <class T>
WAVECAST_FN T maximum_of_warps(T value, T* shared, u32 thread, u32 threads) {
  constexpr u32 kMostWarps = kLargestWorkgroup / kWarpSize;
  if (thread % kWarpSize == 0) shared[thread / kWarpSize] = value;
  sync_block();
  const T one = shared[lesser(thread % kMostWarps, threads / kWarpSize - 1)];
  return reduce_lanes<Maximum, kMostWarps / 2>(one, kMostWarps);
}

}  // namespace wavecast::stages

#endif
