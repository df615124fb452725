// Sums, minima and maxima over a warp, part of one, or a block. Every caller gets the result.
// Neighbours are combined first, then neighbouring pairs, and so on, so that the order depends on
// the threads' indices alone and not on the warp size. Narrow floats are summed in f32.
#ifndef WAVECAST_REDUCE_H
#define WAVECAST_REDUCE_H

#include "wavecast/arithmetic.h"
#include "wavecast/shuffle.h"

namespace wavecast {

template <class Function>
struct Reduction {
  // The accumulator type for V.
  template <class V>
  using Wide = If<kIsNarrow<V>, Like<V, float>, If<(TraitsOf<V>::kBits < 32), Like<V, int>, V>>;

  template <class V>
  static WAVECAST_FN Wide<V> widen(V x) {
    return convert<typename Lanes<Wide<V>>::Element>(x);
  }

  template <class V>
  static WAVECAST_FN V narrow(Wide<V> x) {
    constexpr bool kSaturate = kIsSame<Function, math::Add> && kSaturates<V, Wide<V>>;
    return convert<typename Lanes<V>::Element, Round::nearest_even, kSaturate>(x);
  }

  template <class V>
  static WAVECAST_FN V over_lanes(V x, u32 width, Group group) {
    const auto combine = [](V a, V b) WAVECAST_INLINE {
      return each_lane<Function, Round::nearest_even, false>(a, b);
    };
    const u32 lane = lane_id();
    const u64 present = target::vote(true, group);
    // Fix the set of active lanes now, since the branches below may make them diverge.
    if (group.active_lanes_only) group = {present, group.site};
    if (present == group_of(width, group.site).mask) {
      for (u32 step = 1; step < width; step *= 2) x = combine(x, read_lane(x, lane ^ step, group));
      return x;
    }
    // Some lanes are missing, so a lane's usual partner may be. After each step, every present lane
    // of an aligned set of `step` lanes holds that set's result, so any of them can be read.
    for (u32 step = 1; step < width; step *= 2) {
      const u64 others = present & lane_mask((lane ^ step) & ~(step - 1), step);
      const V partner_value =
          read_lane(x, others != 0 ? 63 - leading_zeros(others | 1) : lane, group);
      if (others != 0) x = combine(x, partner_value);
    }
    return x;
  }

  template <class V>
  static WAVECAST_FN V warp(V x, u32 width, Group group) {
    return narrow<V>(over_lanes(widen(x), width, group));
  }

  template <class V>
  static WAVECAST_FN V block(V x, Site site) {
    // The result has a slot of its own after the warps' slots. A following call can then write
    // those while slower threads still read the result, with no third barrier.
    constexpr u32 kMaxWarps = 1024 / kWarpSize;
    WAVECAST_SHARED Wide<V> parts[kMaxWarps + 1];
    const Wide<V> part = over_lanes(widen(x), kWarpSize, group_of(kWarpSize, site));
    const u32 warps = (threads_per_block() + kWarpSize - 1) / kWarpSize;
    if (warps == 1) return narrow<V>(part);
    if (lane_id() == 0) parts[warp_id()] = part;
    sync_block(site);
    if (thread_in_block() < warps) {
      const Wide<V> result = over_lanes(parts[lane_id()], kMaxWarps, {lane_mask(0, warps), site});
      if (lane_id() == 0) parts[kMaxWarps] = result;
    }
    sync_block(site);
    return narrow<V>(parts[kMaxWarps]);
  }
};

// warp_name() leaves out lanes that have returned or never started. block_name() needs every
// thread.
#define WAVECAST_REDUCTION(name, Function)                                                \
  template <class V>                                                                      \
  WAVECAST_FN Like<V> warp_##name(V x, int width = kWarpSize, Site site = Site::here()) { \
    return Reduction<Function>::warp(x, width, group_of(width, site));                    \
  }                                                                                       \
  template <class V>                                                                      \
  WAVECAST_FN Like<V> block_##name(V x, Site site = Site::here()) {                       \
    return Reduction<Function>::block(x, site);                                           \
  }
WAVECAST_REDUCTION(sum, math::Add)
WAVECAST_REDUCTION(min, math::Min)
WAVECAST_REDUCTION(max, math::Max)
#undef WAVECAST_REDUCTION

}  // namespace wavecast

#endif
