// The amax (largest magnitude) of a group or a row. Elements map to unsigned keys, an integer
// maximum reduces the keys in any order, and the largest key maps back to a float.
#ifndef WAVECAST_STAGES_AMAX_H
#define WAVECAST_STAGES_AMAX_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// A key is the bits shifted left to drop the sign, plus an offset that makes Inf the largest key. A
// NaN's key then wraps around to below zero's key, so the maximum ignores NaN.
constexpr u32 kKeyOfZero = 0x00FFFFFF;
constexpr u16 kBf16KeyOfZero = 0x00FF;

WAVECAST_FN Words amax_keys(Floats x) { return (as_words(x) << 1) + kKeyOfZero; }
WAVECAST_FN float amax_of_key(u32 key) {
  return as_float((greater(key, kKeyOfZero) - kKeyOfZero) >> 1);
}

#ifndef __CUDACC_RTC__
WAVECAST_FN Halves bf16_amax_keys(Codes<16> codes) {
  return multiply_add_halves(bit_cast<Halves>(codes), 2, kBf16KeyOfZero);
}
#endif
WAVECAST_FN float amax_of_bf16_key(u32 key) {
  return as_float((greater<u32>(key, kBf16KeyOfZero) - kBf16KeyOfZero) << 15);
}

// The bits of the amax of `Run` lanes, from lane `First` on. It needs no keys: a GPU's
// floating-point maximum ignores a quiet NaN, and takes |x| as a free operand modifier.
template <u32 Run, u32 First>
WAVECAST_FN u32 largest_magnitude(Floats x) {
  float largest = 0;
  WAVECAST_UNROLL
  for (u32 i = First; i < First + Run; i += 2) {
    largest = maximum_with_magnitudes(largest, x[i], x[Run > 1 ? i + 1 : i]);
  }
  return as_word(largest);
}

}  // namespace wavecast::stages

#endif
