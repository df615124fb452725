// The scale of each quantisation scheme, as docs/quantization.md defines it. `largest` is M there:
// the largest element. A factor is the reciprocal of a scale.
#ifndef WAVECAST_STAGES_SCALES_H
#define WAVECAST_STAGES_SCALES_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// Clamps x to bounds that are not negative. Comparing the bits as integers saves the instruction
// that quiets a NaN before a floating-point minimum or maximum.
WAVECAST_FN float bounded(float x, float least, float most) {
  return bit_cast<float>(
      greater(lesser(bit_cast<i32>(x), bit_cast<i32>(most)), bit_cast<i32>(least)));
}

// Clamps an amax. An infinite amax becomes the largest f32, and a NaN `upper_bound` means no bound.
WAVECAST_FN float bounded_amax(float amax, float upper_bound, float least) {
  return bounded(amax, least, bounded(upper_bound, 0, kLargestFloat));
}

// Any nonzero mantissa carries into the exponent. The result is at most 2^127.
WAVECAST_FN float round_up_to_power_of_two(float scale) {
  return as_float(lesser((as_word(scale) + 0x007FFFFF) & kInfinityBits, 0x7F000000U));
}

// A tensor's scale is raised atomically from 0, and stays 0 if its amax is 0. The scale is then 1.
WAVECAST_FN u32 one_if_zero(u32 scale_bits) { return scale_bits == 0 ? as_word(1) : scale_bits; }

// Adding this and subtracting it again rounds a number under 2^22 to the nearest even integer.
constexpr float kIntegerMagic = 0x1.8p23F;

// The integer that stands for 0, if `depth` is how far the group's least element lies below 0.
WAVECAST_FN float zero_point_for(float depth, float scale, float lowest, float highest) {
  return (lesser(lowest + depth / scale, highest) + kIntegerMagic) - kIntegerMagic;
}

constexpr u32 kMxNan = 255;

// The e8m0 scale for an amax, which may be NaN: amax's exponent less M's. Adding `carry` to the
// mantissa first rounds that exponent as scale_round= asks. M is at least 2, so a subnormal amax
// gives code 0 with no special case.
WAVECAST_FN u32 mx_code(float amax, u32 carry, u32 exponent_of_largest) {
  const u32 exponent = greater((as_word(amax) + carry) >> 23, exponent_of_largest);
  return as_word(amax) >= kInfinityBits ? kMxNan : exponent - exponent_of_largest;
}

// scale_round=rceil: amax * (1 / M), rounded up to a power of two. Code 0 is 2^-127, the subnormal
// 0x00400000.
WAVECAST_FN u32 mx_code_of_ratio(float amax, float largest) {
  const u32 ratio = as_word(amax * (1 / largest));
  const u32 code = ratio <= 0x00400000 ? 0 : (ratio + 0x007FFFFF) >> 23;
  return as_word(amax) >= kInfinityBits ? kMxNan : code;
}

// 2^(127 - code), the reciprocal of an e8m0 scale, or garbage for kMxNan. Code 254 needs the
// subnormal 2^-127, which the caller can rule out with `may_be_largest`.
WAVECAST_FN float mx_factor(u32 code, bool may_be_largest) {
  const u32 bits = (254 - code) << 23;
  return as_float(may_be_largest ? greater(bits, 0x00400000U) : bits);
}

// The group that holds the tensor's amax then gets the scale `top_scale`.
WAVECAST_FN float nvfp4_global_scale(float amax, float largest, float top_scale) {
  return bounded(bounded(amax, 0, kLargestFloat) / (largest * top_scale), 0x1p-120F, kLargestFloat);
}

// A group's scale, rounded to nearest even in e4m3fn. The scale is first clamped to e4m3fn's normal
// range, so rounding only has to drop the low 20 bits of the f32.
WAVECAST_FN float nvfp4_scale(float amax, float largest, float global_scale) {
  const float exact = bounded(amax, 0, kLargestFloat) / largest / global_scale;
  const u32 bits = as_word(lesser(greater(exact, 0x1p-6F), 448.0F));
  return as_float((bits + 0x7FFFF + (bits >> 20 & 1)) & 0xFFF00000);
}

// The e4m3fn code of a result of nvfp4_scale: its top bits, with the exponent rebiased.
WAVECAST_FN u32 nvfp4_code(float scale) { return (as_word(scale) >> 20) - ((127 - 7) << 3); }

}  // namespace wavecast::stages

#endif
