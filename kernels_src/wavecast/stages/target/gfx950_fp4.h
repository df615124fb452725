// gfx950's conversion to e2m1, with a scale of one.
#ifndef WAVECAST_STAGES_TARGET_GFX950_FP4_H
#define WAVECAST_STAGES_TARGET_GFX950_FP4_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// To nearest even, saturating. A NaN gives any code.
WAVECAST_FN Codes<4> narrow_to_e2m1(Floats unclamped) {
  const Floats x = clamp(unclamped, -6, 6);
  Codes<4> codes;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; i += 8) {
    // Each instruction writes one byte and keeps the others. All four get written, so the word
    // starts as x[i], whose register is free by then, and needs no zeroing.
    u32 word = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(as_word(x[i]), x[i], x[i + 1], 1.0F, 0);
    word = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(word, x[i + 2], x[i + 3], 1.0F, 1);
    word = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(word, x[i + 4], x[i + 5], 1.0F, 2);
    codes[i / 8] = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(word, x[i + 6], x[i + 7], 1.0F, 3);
  }
  return codes;
}

}  // namespace wavecast::stages

#endif
