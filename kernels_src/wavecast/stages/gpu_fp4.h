// Rounding to e2m1 on GPUs that have no instruction for it.
#ifndef WAVECAST_STAGES_GPU_FP4_H
#define WAVECAST_STAGES_GPU_FP4_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// To nearest even, saturating. A NaN gives any code.
WAVECAST_FN Codes<4> narrow_to_e2m1(Floats x) {
  // Codes 0 to 7 mean 0, 0.5, 1, 1.5, 2, 3, 4 and 6. So the unrounded code of a magnitude a is the
  // minimum of three lines: 2 a, a + 2 and a / 2 + 4. Adding 2^23 rounds each to the nearest even
  // integer, in the sum's low bits, and rounding commutes with the minimum.
  constexpr float kRoundingMagic = 0x1p23F;
  constexpr u32 kRoundingMagicBits = 0x4B000000;
  const Floats a = capped_magnitude(x, 6);
  const Words low = as_words(multiply_add(a, 2.0F, kRoundingMagic));
  const Words middle = as_words(a + (kRoundingMagic + 2));
  const Words high = as_words(multiply_add(a, 0.5F, kRoundingMagic + 4));
  Codes<4> codes;
  WAVECAST_UNROLL
  for (u32 word = 0; word < kLanes / 8; ++word) {
    u32 joined = 0;
    WAVECAST_UNROLL
    for (u32 step = 1; step <= 8; ++step) {
      const u32 i = word * 8 + 8 - step;
      joined = (shift_in_sign(joined, x[i]) << 3) + lesser(lesser(low[i], middle[i]), high[i]);
    }
    // Each lane also added the bits of 2^23. Only the last two lanes' have not been shifted out.
    codes[word] = joined - kRoundingMagicBits - (kRoundingMagicBits << 4);
  }
  return codes;
}

}  // namespace wavecast::stages

#endif
