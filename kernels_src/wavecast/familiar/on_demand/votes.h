// HIP's votes, which have no mask, and CUDA's reductions of integers over a mask.
// Names: __ballot __any __all __lane_id __reduce_add_sync __reduce_min_sync __reduce_max_sync
// Names: __reduce_and_sync __reduce_or_sync __reduce_xor_sync __match_any_sync
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_VOTES_H
#define WAVECAST_FAMILIAR_ON_DEMAND_VOTES_H

#include "wavecast/familiar/masks.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
namespace wavecast::familiar {

// Calls use(lane, value) with each value that a lane of the group passes.
template <class Value, class Use>
WAVECAST_FN void for_each_member(Group group, Value value, Use use) {
  for (u64 left = target::vote(true, group); left != 0; left &= left - 1) {
    const u32 lane = 63 - leading_zeros(left & -left);
    use(lane, read_lane(value, lane, group));
  }
}

namespace votes {

template <class = void>
WAVECAST_FN u32 __lane_id() {
  return lane_id();
}

template <class = void>
WAVECAST_FN u64 __ballot(int yes, Site site = Site::here()) {
  return target::vote(yes != 0, active_lanes(kWarpSize, site));
}
template <class = void>
WAVECAST_FN int __any(int yes, Site site = Site::here()) {
  return __ballot(yes, site) != 0;
}
template <class = void>
WAVECAST_FN int __all(int yes, Site site = Site::here()) {
  return __ballot(yes == 0, site) == 0;
}

template <class Mask, class Value>
WAVECAST_FN Word<sizeof(Mask) * 8> __match_any_sync(Mask mask, Value value,
                                                    Site site = Site::here()) {
  using Bits = Storage<sizeof(Value) * 8>;
  const auto own = bit_cast<Bits>(value);
  Word<sizeof(Mask) * 8> matches = 0;
  for_each_member(masked(mask, 32, site), own, [&](u32 lane, Bits other) WAVECAST_INLINE {
    if (other == own) matches |= u64{1} << (lane % (sizeof(matches) * 8));
  });
  return matches;
}

// From sm_80 on, each of these is one instruction.
#if __CUDA_ARCH__ >= 800
#define WAVECAST_REDUCTION(name, operation, Type, suffix, ...)                             \
  template <class = void>                                                                  \
  WAVECAST_FN Type name(u32 mask, Type value) {                                            \
    asm volatile("redux.sync." operation suffix " %0, %0, %1;" : "+r"(value) : "r"(mask)); \
    return value;                                                                          \
  }
#else
#define WAVECAST_REDUCTION(name, operation, Type, suffix, ...)                                 \
  template <class Mask>                                                                        \
  WAVECAST_FN Type name(Mask mask, Type value, Site site = Site::here()) {                     \
    Type total = value;                                                                        \
    for_each_member(masked(mask, 32, site), value, [&](u32 lane, Type other) WAVECAST_INLINE { \
      if (lane != lane_id()) total = __VA_ARGS__;                                              \
    });                                                                                        \
    return total;                                                                              \
  }
#endif
WAVECAST_REDUCTION(__reduce_add_sync, "add", int, ".s32", static_cast<u32>(total) + other)
WAVECAST_REDUCTION(__reduce_add_sync, "add", u32, ".u32", total + other)
WAVECAST_REDUCTION(__reduce_min_sync, "min", int, ".s32", lesser(total, other))
WAVECAST_REDUCTION(__reduce_min_sync, "min", u32, ".u32", lesser(total, other))
WAVECAST_REDUCTION(__reduce_max_sync, "max", int, ".s32", greater(total, other))
WAVECAST_REDUCTION(__reduce_max_sync, "max", u32, ".u32", greater(total, other))
WAVECAST_REDUCTION(__reduce_and_sync, "and", u32, ".b32", (total & other))
WAVECAST_REDUCTION(__reduce_or_sync, "or", u32, ".b32", total | other)
WAVECAST_REDUCTION(__reduce_xor_sync, "xor", u32, ".b32", total ^ other)
#undef WAVECAST_REDUCTION

}  // namespace votes
}  // namespace wavecast::familiar

using namespace wavecast::familiar::votes;  // NOLINT(google-build-using-namespace)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
