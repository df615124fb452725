// Rounding to e2m1 on GPUs that have no instruction for it.
#ifndef WAVECAST_STAGES_GPU_FP4_H
#define WAVECAST_STAGES_GPU_FP4_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// To nearest even, saturating. A NaN gives any code.
WAVECAST_FN Codes<4> narrow_to_e2m1(Floats x) {
  // The code is a concave function of the magnitude a, with three linear pieces: the least of 2 a,
  // a + 2 and a / 2 + 4. Adding 2^23 rounds each to a whole number, in the sum's low bits.
  constexpr float kRounder = 0x1p23F;
  constexpr u32 kRounderBits = 0x4B000000;
  const Floats a = capped_magnitude(x, 6);
  const Words low = as_words(multiply_add(a, 2.0F, kRounder));
  const Words middle = as_words(a + (kRounder + 2));
  const Words high = as_words(multiply_add(a, 0.5F, kRounder + 4));
  Codes<4> codes;
  WAVECAST_UNROLL
  for (u32 word = 0; word < kLanes / 8; ++word) {
    u32 joined = 0;
    WAVECAST_UNROLL
    for (u32 step = 1; step <= 8; ++step) {
      const u32 i = word * 8 + 8 - step;
      joined = (shift_in_sign(joined, x[i]) << 3) + lesser(lesser(low[i], middle[i]), high[i]);
    }
    // All the other rounders have been shifted out.
    codes[word] = joined - kRounderBits - (kRounderBits << 4);
  }
  return codes;
}

}  // namespace wavecast::stages

#endif
