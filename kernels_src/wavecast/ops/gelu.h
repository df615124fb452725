// The activation of gelu_mul: x * P(Z < x), for a standard normal Z. Its bits are frozen.
#ifndef WAVECAST_OPS_GELU_H
#define WAVECAST_OPS_GELU_H

#include "wavecast/stages/division.h"
#include "wavecast/stages/exponential.h"

namespace wavecast::stages {

// P(Z > a) / e^(-a^2 / 2), for a from 0 to 17.
WAVECAST_FN Floats tail_ratio(Floats a) {
  const Floats inverse = reciprocal(a + 4.0F);
  const Floats t = multiply_add(inverse, 4.0F, -0.5F);
  Floats sum = multiply_add(t, 0x1.2a0508p-4F, 0x1.4e0fcp-5F);
  sum = multiply_add(sum, t, -0x1.9a35f8p-3F);
  sum = multiply_add(sum, t, -0x1.cb0e1ep-3F);
  sum = multiply_add(sum, t, 0x1.ecda2ep-3F);
  sum = multiply_add(sum, t, 0x1.eed184p-1F);
  sum = multiply_add(sum, t, 0x1.7e006cp+0F);
  sum = multiply_add(sum, t, 0x1.8c6d9ap+0F);
  sum = multiply_add(sum, t, 0x1.373e38p+0F);
  return multiply_add(sum, t, 0x1.82b4bcp-1F) * inverse;
}

// `IsShort` says that x has a format of 16 bits or fewer. Its square is then exact, and the
// rounding error of a negative result changes nothing.
template <bool IsShort>
WAVECAST_FN Floats gelu(Floats x) {
  const Floats a = capped_magnitude(x, 17);

  // e^(-a^2 / 2) is 2^n (1 + excess). It depends so steeply on a^2 that that has to be exact. The
  // low bits of `shifted` are the exponent field of 2^n / kUnit, which is always normal.
  constexpr float kUnit = 0x1p-101F;
  constexpr float kShift = kRounder + (127 + 101);
  const Floats exponent = a * (a * -0.5F);
  const Floats shifted = multiply_add(exponent, kLog2OfE, kShift);
  const Floats n = shifted - kShift;
  const Floats high = multiply_add(n, -kLn2High, exponent);
  const Floats low =
      IsShort ? n * -kLn2Low : multiply_add(n, -kLn2Low, multiply_add(a, a * -0.5F, -exponent));
  const Floats r = high + low;
  const Floats excess = high + multiply_add(r * r, exp_series(r, 1), low);
  const Floats power = as_floats(as_words(shifted) << 23);

  // P(Z > a) is tail * power * kUnit.
  const Floats ratio = tail_ratio(a);
  const Floats tail = multiply_add(ratio, excess, ratio);
  const Floats product = tail * a;
  const Floats below_zero =
      (IsShort ? product : product + multiply_add(tail, a, -product)) * power * -kUnit;

  // P(Z < a) is share - shortfall. Errors are subtracted, so that -0 stays -0, and are found from
  // a, so that Inf stays Inf.
  const Floats scaled_tail = tail * power;
  const Floats share = multiply_add(scaled_tail, -kUnit, 1.0F);
  const Floats shortfall = multiply_add(scaled_tail, kUnit, share - 1.0F);
  const Floats error = multiply_add(shortfall, a, multiply_add(-share, a, share * a));
  return select(x < 0.0F, below_zero, share * x - error);
}

}  // namespace wavecast::stages

#endif
