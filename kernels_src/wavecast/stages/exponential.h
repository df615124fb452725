// The exponential of softmax and the gated activations. Their result bits depend on it, so it is
// frozen, and shares no constant with the device library, whose functions may improve.
#ifndef WAVECAST_STAGES_EXPONENTIAL_H
#define WAVECAST_STAGES_EXPONENTIAL_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// Near 1.5 * 2^23 an f32's ulp is 1. So adding this constant rounds a number under 2^22 in
// magnitude to an integer, and leaves that integer in the sum's low bits.
constexpr float kRoundingMagic = 0x1.8p23F;
constexpr float kLog2OfE = 0x1.715476p0F;
// ln(2) in two parts (Cody-Waite). kLn2High has 15 bits, so its product with an exponent is exact.
constexpr float kLn2High = 0x1.62e4p-1F;
constexpr float kLn2Low = 0x1.7f7d1cp-20F;

// unit * (e^r - 1 - r) / r^2, for r within ln(2) / 2 of zero. `unit` is a power of two.
WAVECAST_FN Floats exp_polynomial(Floats r, float unit) {
  Floats sum = multiply_add(r, 0x1.9e04d6p-13F * unit, 0x1.6d43c2p-10F * unit);
  sum = multiply_add(sum, r, 0x1.11130ap-7F * unit);
  sum = multiply_add(sum, r, 0x1.5554fp-5F * unit);
  sum = multiply_add(sum, r, 0x1.555554p-3F * unit);
  return multiply_add(sum, r, 0.5F * unit);
}

// At this argument the scale factor in `exp_nonpositive` is exactly 0. So a clamped argument gives
// 0 with no subnormal arithmetic, which is slow on a CPU.
constexpr float kMinExpArgument = -132.4F;

// e^x within 1.5 ulp, for x from kMinExpArgument to 0, or NaN.
WAVECAST_FN Floats exp_nonpositive(Floats x) {
  // e^x is 2^n e^r. 2^n can underflow, so the result is (kUnit e^r) * 2^(n + 64), and only that
  // last product can be subnormal. The low bits of `shifted` are the exponent field of 2^(n + 64).
  constexpr float kUnit = 0x1p-64F;
  constexpr float kShift = kRoundingMagic + (127 + 64);
  const Floats shifted = multiply_add(x, kLog2OfE, kShift);
  const Floats n = shifted - kShift;
  const Floats r = multiply_add(n, -kLn2Low, multiply_add(n, -kLn2High, x));
  const Floats power = multiply_add(multiply_add(exp_polynomial(r, kUnit), r, kUnit), r, kUnit);
  return power * as_floats(as_words(shifted) << 23);
}

}  // namespace wavecast::stages

#endif
