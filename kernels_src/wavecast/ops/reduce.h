// The minimum and maximum of `reduce`. Floats map to unsigned keys in the same order, with -0 below
// +0, so that an integer maximum finds the result.
#ifndef WAVECAST_OPS_REDUCE_H
#define WAVECAST_OPS_REDUCE_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// A NaN gets the largest key if `keeps_nan`, and so wins, or else key 0, and so loses to every
// number. bits_of_key turns either key back into a NaN.
WAVECAST_FN Words ordered_keys(Words bits, bool keeps_nan) {
  const Words keys = select(bits >= kSignBit, ~bits, bits | kSignBit);
  // NOLINTNEXTLINE(misc-redundant-expression)
  return select(as_floats(bits) != as_floats(bits), keeps_nan ? ~0U : 0U, keys);
}

WAVECAST_FN u32 bits_of_key(u32 key) { return key >= kSignBit ? key ^ kSignBit : ~key; }

}  // namespace wavecast::stages

#endif
