// Reductions on the CPU, where one thread takes a tile.
#ifndef WAVECAST_STAGES_CPU_REDUCTIONS_H
#define WAVECAST_STAGES_CPU_REDUCTIONS_H

#include "wavecast/stages/reductions.h"

namespace wavecast::stages {

// The maximum of lanes run * Run to (run + 1) * Run - 1.
template <u32 Run, class Lanes>
WAVECAST_FN auto maximum_of_run(Lanes x, u32 run) {
  using Lane = decltype(Storage<sizeof(x[0]) * 8>{});
  constexpr u32 kBytes = Run * sizeof(Lane);
  if constexpr (kIsSame<Lanes, Floats>) {
    static_assert(Run == kLanes);
    const auto halve = [](auto y) WAVECAST_INLINE { return y.lo > y.hi ? y.lo : y.hi; };
    return halve(halve(halve(halve(halve(x)))));
  } else {
    const u8* const first = reinterpret_cast<const u8*>(&x) + run * kBytes;
    return u32{__builtin_reduce_max(read<Vector<Lane, Run>, kBytes, 1>(first))};
  }
}

// The sums of a pack's four sets of eight adjacent elements, in lanes 0, 4, 2 and 6. That layout
// takes the fewest shuffles across the halves of a 256-bit register.
using FourSums = Vector<float, 8>;

WAVECAST_FN FourSums sum_eights(Floats x) {
  const auto fours = [](FourSums a, FourSums b) WAVECAST_INLINE {
    return __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11) +
           __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
  };
  const FourSums low = fours(x.lo.lo, x.lo.hi);
  const FourSums high = fours(x.hi.lo, x.hi.hi);
  const FourSums twos = __builtin_shufflevector(low, high, 0, 1, 8, 9, 4, 5, 12, 13) +
                        __builtin_shufflevector(low, high, 2, 3, 10, 11, 6, 7, 14, 15);
  return twos + __builtin_shufflevector(twos, twos, 1, 0, 3, 2, 5, 4, 7, 6);
}

// The sum of lanes run * Run to (run + 1) * Run - 1, in the documented order.
template <u32 Run>
WAVECAST_FN float sum_of_run(Floats x, u32 run) {
  const FourSums sums = sum_eights(x);
  if constexpr (Run == 8) return sums[run % 2 * 4 + run / 2 * 2];
  if constexpr (Run == 16) return sums[2 * run] + sums[2 * run + 4];
  return (sums[0] + sums[2]) + (sums[4] + sums[6]);
}

// A tile's sum in the documented order, from sum_eights of each of its `count` packs. The array is
// overwritten. Missing packs would be -0, which changes no sum, so they are skipped.
WAVECAST_FN float sum_packs(FourSums* sums, u32 count) {
  if (count == 0) return -0.0F;
  while (count > 1) {
    const u32 half = 1U << (63 - leading_zeros(count - 1));
    WAVECAST_ROLLED
    for (u32 i = half; i < count; ++i) sums[i - half] += sums[i];
    count = half;
  }
  return (sums[0][0] + sums[0][2]) + (sums[0][4] + sums[0][6]);
}

}  // namespace wavecast::stages

#endif
