// AMD's fp8 conversions. The same instructions mean fnuz on gfx942 and OCP on later chips.
#ifndef WAVECAST_STAGES_TARGET_GFX_FP8_H
#define WAVECAST_STAGES_TARGET_GFX_FP8_H

namespace wavecast::stages {

template <bool IsE5m2, bool High>
WAVECAST_FN Vector<float, 2> widen_fp8_pair(u32 word) {
  if constexpr (IsE5m2) return __builtin_amdgcn_cvt_pk_f32_bf8(word, High);
  return __builtin_amdgcn_cvt_pk_f32_fp8(word, High);
}

template <bool IsE5m2>
WAVECAST_FN Floats widen_fp8(Codes<8> codes) {
  Floats result;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) {
    const u32 word = codes[i / 4];
    result[i] = (i % 4 < 2 ? widen_fp8_pair<IsE5m2, false>(word)
                           : widen_fp8_pair<IsE5m2, true>(word))[i % 2];
  }
  return result;
}

template <bool IsE5m2, bool High>
WAVECAST_FN u32 narrow_fp8_pair(float a, float b, u32 word) {
  if constexpr (IsE5m2) return __builtin_amdgcn_cvt_pk_bf8_f32(a, b, word, High);
  return __builtin_amdgcn_cvt_pk_fp8_f32(a, b, word, High);
}

// Rounds to nearest even. Each lane must be NaN or within the format's range, unless
// enable_fp8_saturation has set the saturating mode.
template <bool IsE5m2>
WAVECAST_FN Codes<8> narrow_to_fp8(Floats x) {
  Codes<8> codes;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; i += 4) {
    // Each instruction writes one half and keeps the other. Both get written, so the word starts as
    // x[i], whose register is free by then, and needs no zeroing.
    const u32 low = narrow_fp8_pair<IsE5m2, false>(x[i], x[i + 1], as_words(x)[i]);
    codes[i / 4] = narrow_fp8_pair<IsE5m2, true>(x[i + 2], x[i + 3], low);
  }
  return codes;
}

// Sets the wave's FP16_OVFL mode bit, and returns `scale` unchanged. In that mode, the ISA manuals
// say, conversions saturate a finite number that overflows. The mode affects conversions to 16 bits
// too, and the compiler does not know that, so data dependences have to order them. Every
// conversion to 16 bits must feed `scale` or an earlier store, and every conversion to fp8 must
// depend on the returned value.
WAVECAST_FN float enable_fp8_saturation(float scale) {
  constexpr int kModeRegister = 1;
  constexpr int kFp16OverflowBit = 23;
  asm volatile("" : "+v"(scale) : : "memory");
  __builtin_amdgcn_s_setreg(kModeRegister | kFp16OverflowBit << 6, 1);
  asm volatile("" : "+v"(scale));
  return scale;
}

}  // namespace wavecast::stages

#endif
