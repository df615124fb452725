// reduce: the extremes. Floats become integer keys that are ordered as they are, with -0 under +0.
#ifndef WAVECAST_OPS_REDUCE_H
#define WAVECAST_OPS_REDUCE_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// The first key and the last both stand for NaN, which so either loses to all numbers or beats
// them.
WAVECAST_FN Words ordered_keys(Words bits, bool keeps_nan) {
  const Words keys = select(bits >= kSignBit, ~bits, bits | kSignBit);
  // NOLINTNEXTLINE(misc-redundant-expression)
  return select(as_floats(bits) != as_floats(bits), keeps_nan ? ~0U : 0U, keys);
}

WAVECAST_FN u32 bits_of_key(u32 key) { return key >= kSignBit ? key ^ kSignBit : ~key; }

}  // namespace wavecast::stages

#endif
