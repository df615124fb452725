// The largest magnitude of a group or a row. Elements become integer keys, whose maximum does not
// depend on the order, and the greatest key becomes a float again.
#ifndef WAVECAST_STAGES_AMAX_H
#define WAVECAST_STAGES_AMAX_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// These keys drop the sign, and move up until Inf is the last key. NaN wraps round to below zero's,
// so the maximum ignores it.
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

// On a GPU the floating-point maximum ignores a quiet NaN, and takes magnitudes at no cost. The key
// is the bits of the result, over the `Run` lanes from `First` on.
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
