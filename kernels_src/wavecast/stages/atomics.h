// Atomic updates of words that several items share. The updates commute, so results are
// deterministic.
#ifndef WAVECAST_STAGES_ATOMICS_H
#define WAVECAST_STAGES_ATOMICS_H

#if WAVECAST_WARP_SIZE != 0
#include "wavecast/threads.h"
#endif

namespace wavecast::stages {

template <class Update>
WAVECAST_FN void update_atomically(u32* word, Update update) {
  for (u32 seen = target::peek(word); update(seen) != seen;) {
    const u32 found = target::compare_and_swap(word, seen, update(seen));
    if (found == seen) return;
    seen = found;
  }
}

// An atomic maximum on an f32. Floats that are not negative have the same order as their bits.
template <class Index>
WAVECAST_FN void atomic_max_float(Row row, Index column, float value) {
  update_atomically(reinterpret_cast<u32*>(element_address<32>(row, column)),
                    [&](u32 old) WAVECAST_INLINE { return greater(old, bit_cast<u32>(value)); });
}

// For scatter_packed, where other threads may be storing the rest of a byte.
struct StoreSharedBytes {
  WAVECAST_FN void operator()(u8* byte, u32 bits, u32 mask) const {
    if (mask == 0xFF) {
      *byte = static_cast<u8>(bits);
      return;
    }
    const u32 skipped = reinterpret_cast<u64>(byte) % 4;
    const u32 own_bits = mask << (skipped * 8);
    update_atomically(reinterpret_cast<u32*>(byte - skipped), [&](u32 old) WAVECAST_INLINE {
      return (old & ~own_bits) | ((bits << (skipped * 8)) & own_bits);
    });
  }
};

}  // namespace wavecast::stages

#endif
