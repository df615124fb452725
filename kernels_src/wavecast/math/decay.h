// The exponential that softmax and gated activations need. Their bits depend on it, so it is
// frozen.
#ifndef WAVECAST_MATH_DECAY_H
#define WAVECAST_MATH_DECAY_H

#include "wavecast/math/coefficients.h"

namespace wavecast::math {

// e^x within 1.5 ulp, for x no greater than 0, in little over half the instructions of Exp.
WAVECAST_FN float decay(float x) {
  // The sum's low bits are the exponent field of 2^(n + 64), which is normal wherever the result is
  // not 0. At the limit that field is 0, so no subnormal slows down a masked logit.
  constexpr float kShift = kRounder<float> + (127 + 64);
  x = greater(-132.4F, x);
  const float shifted = multiply_add(x, log2_e<float>().high, kShift);
  const float n = shifted - kShift;
  const Sum<float> step = short_ln_2<float>();
  const float r = multiply_add(n, -step.low, multiply_add(n, -step.high, x));
  const float power = multiply_add(multiply_add(exp_tail(r), r, 1.0F), r, 1.0F);
  return power * 0x1p-64F * bit_cast<float>(bits_of(shifted) << 23);
}

}  // namespace wavecast::math

#endif
