// AMD's conversions of 16-bit floats. They round to nearest even, and overflow as IEEE 754 says.
#ifndef WAVECAST_STAGES_TARGET_GFX_HALVES_H
#define WAVECAST_STAGES_TARGET_GFX_HALVES_H

namespace wavecast::stages {

WAVECAST_FN Floats widen_f16(Codes<16> codes) {
  return __builtin_convertvector(__builtin_bit_cast(Vector<_Float16, kLanes>, codes), Floats);
}

// `Half` is _Float16, or __bf16 on chips that convert to it.
template <class Half>
WAVECAST_FN Codes<16> narrow_to_half(Floats x) {
  Codes<16> codes;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes / 2; ++i) {
    // LLVM fuses a product and its narrowing into v_fma_mix with a +0 addend, which turns -0 into
    // +0 and skips the product's own rounding. The first asm prevents that. The second keeps LLVM
    // from repeating the conversion, one lane at a time, for each use of the result.
    Vector<float, 2> pair{x[2 * i], x[2 * i + 1]};
    asm("" : "+v"(pair));
    u32 word = __builtin_bit_cast(u32, __builtin_convertvector(pair, Vector<Half, 2>));
    asm("" : "+v"(word));
    codes[i] = word;
  }
  return codes;
}

}  // namespace wavecast::stages

#endif
