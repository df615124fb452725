// The scale of each quantisation scheme, as docs/quantization.md gives it. `largest` is the
// element's M there. A factor is what elements are multiplied by.
#ifndef WAVECAST_STAGES_SCALES_H
#define WAVECAST_STAGES_SCALES_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// For bounds that are not negative. Compared as integers, floats need no quieting first.
WAVECAST_FN float bounded(float x, float least, float most) {
  return bit_cast<float>(
      greater(lesser(bit_cast<i32>(x), bit_cast<i32>(most)), bit_cast<i32>(least)));
}

// Inf counts as the largest f32, and an upper bound of NaN as none.
WAVECAST_FN float bounded_amax(float amax, float upper_bound, float least) {
  return bounded(amax, least, bounded(upper_bound, 0, kLargestFloat));
}

WAVECAST_FN float round_up_to_power_of_two(float scale) {
  return as_float(lesser((as_word(scale) + 0x007FFFFF) & kInfinityBits, 0x7F000000U));
}

// A tensor's measured scale is left at 0 if no element has a magnitude, and that stands for 1.
WAVECAST_FN u32 one_for_zero(u32 scale_bits) { return scale_bits == 0 ? as_word(1) : scale_bits; }

constexpr u32 kMxNan = 255;

// The e8m0 code for an amax, which may be NaN. `carry` is added to its mantissa, to round the
// exponent. M is at least 2, so a subnormal amax gives code 0 as it stands.
WAVECAST_FN u32 mx_code(float amax, u32 carry, u32 exponent_of_largest) {
  const u32 exponent = greater((as_word(amax) + carry) >> 23, exponent_of_largest);
  return as_word(amax) >= kInfinityBits ? kMxNan : exponent - exponent_of_largest;
}

WAVECAST_FN u32 mx_code_of_ratio(float amax, float largest) {
  const u32 ratio = as_word(amax * (1 / largest));
  const u32 code = ratio <= 0x00400000 ? 0 : (ratio + 0x007FFFFF) >> 23;
  return as_word(amax) >= kInfinityBits ? kMxNan : code;
}

// For kMxNan it is of no use. The factor of the largest scale is subnormal.
WAVECAST_FN float mx_factor(u32 code, bool may_be_largest) {
  const u32 bits = (254 - code) << 23;
  return as_float(may_be_largest ? greater(bits, 0x00400000U) : bits);
}

WAVECAST_FN float nvfp4_global_scale(float amax, float largest) {
  return bounded(bounded(amax, 0, kLargestFloat) / (largest * 448), 0x1p-120F, kLargestFloat);
}

// A group's scale, rounded to e4m3fn. It is a normal number there, so that only drops bits.
WAVECAST_FN float nvfp4_scale(float amax, float largest, float global_scale) {
  const float exact = bounded(amax, 0, kLargestFloat) / largest / global_scale;
  const u32 bits = as_word(lesser(greater(exact, 0x1p-6F), 448.0F));
  return as_float((bits + 0x7FFFF + (bits >> 20 & 1)) & 0xFFF00000);
}

WAVECAST_FN u32 nvfp4_code(float scale) { return (as_word(scale) >> 20) - ((127 - 7) << 3); }

}  // namespace wavecast::stages

#endif
