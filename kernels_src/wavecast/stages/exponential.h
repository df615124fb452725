// The exponential that softmax and the gated activations need. Their bits depend on it, so it is
// frozen, and shares no constant with the device library, whose functions may improve.
#ifndef WAVECAST_STAGES_EXPONENTIAL_H
#define WAVECAST_STAGES_EXPONENTIAL_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// Adding this rounds a smaller number to a whole one, and leaves that in the sum's low bits.
constexpr float kRounder = 0x1.8p23F;
constexpr float kLog2OfE = 0x1.715476p0F;
// The high part of ln(2) is short enough for its products to be exact.
constexpr float kLn2High = 0x1.62e4p-1F;
constexpr float kLn2Low = 0x1.7f7d1cp-20F;

// unit * (e^r - 1 - r) / r^2, for r within ln(2) / 2 of zero. `unit` is a power of two.
WAVECAST_FN Floats exp_series(Floats r, float unit) {
  Floats sum = multiply_add(r, 0x1.9e04d6p-13F * unit, 0x1.6d43c2p-10F * unit);
  sum = multiply_add(sum, r, 0x1.11130ap-7F * unit);
  sum = multiply_add(sum, r, 0x1.5554fp-5F * unit);
  sum = multiply_add(sum, r, 0x1.555554p-3F * unit);
  return multiply_add(sum, r, 0.5F * unit);
}

// At this exponent `decay` gives 0, by way of no subnormal that would slow a CPU down.
constexpr float kLeastExponent = -132.4F;

// e^x within 1.5 ulp, for x from kLeastExponent to 0, or NaN.
WAVECAST_FN Floats decay(Floats x) {
  // The sum's low bits are the exponent field of 2^(n + 64), which is normal unless the result is
  // 0.
  constexpr float kUnit = 0x1p-64F;
  constexpr float kShift = kRounder + (127 + 64);
  const Floats shifted = multiply_add(x, kLog2OfE, kShift);
  const Floats n = shifted - kShift;
  const Floats r = multiply_add(n, -kLn2Low, multiply_add(n, -kLn2High, x));
  const Floats power = multiply_add(multiply_add(exp_series(r, kUnit), r, kUnit), r, kUnit);
  return power * as_floats(as_words(shifted) << 23);
}

}  // namespace wavecast::stages

#endif
