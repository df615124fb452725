// The activation of gelu_mul: x * P(Z < x), for a standard normal Z. The result bits are frozen, so
// this file shares no code with math/erf.h, which may improve.
#ifndef WAVECAST_OPS_GELU_H
#define WAVECAST_OPS_GELU_H

#include "wavecast/stages/division.h"
#include "wavecast/stages/exponential.h"

namespace wavecast::stages {

// P(Z > a) / e^(-a^2 / 2), for a from 0 to 17: a polynomial in 4 / (a + 4) - 1 / 2, over a + 4.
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

// `Is16Bit` says that x comes from a format of 16 bits or fewer. Two corrections are then skipped:
// x^2 is exact in f32, and adding back the rounding error of `product` changes no result.
template <bool Is16Bit>
WAVECAST_FN Floats gelu(Floats x) {
  const Floats a = capped_magnitude(x, 17);

  // Range reduction: e^(-a^2 / 2) is 2^n (1 + expm1_r). The exponential magnifies any error in a^2,
  // so `low` carries that product's rounding error. 2^n can underflow, so the low bits of `shifted`
  // hold the exponent field of 2^n / kUnit, which is always normal.
  constexpr float kUnit = 0x1p-101F;
  constexpr float kShift = kRoundingMagic + (127 + 101);
  const Floats exponent = a * (a * -0.5F);
  const Floats shifted = multiply_add(exponent, kLog2OfE, kShift);
  const Floats n = shifted - kShift;
  const Floats high = multiply_add(n, -kLn2High, exponent);
  const Floats low =
      Is16Bit ? n * -kLn2Low : multiply_add(n, -kLn2Low, multiply_add(a, a * -0.5F, -exponent));
  const Floats r = high + low;
  const Floats expm1_r = high + multiply_add(r * r, exp_polynomial(r, 1), low);
  const Floats power = as_floats(as_words(shifted) << 23);

  // P(Z > a) is tail * power * kUnit.
  const Floats ratio = tail_ratio(a);
  const Floats tail = multiply_add(ratio, expm1_r, ratio);
  const Floats product = tail * a;
  const Floats negative_result =
      (Is16Bit ? product : product + multiply_add(tail, a, -product)) * power * -kUnit;

  // For x >= 0, P(Z < a) is cdf - cdf_error. The errors are subtracted, so that -0 stays -0. They
  // are computed from the capped `a` and not from x, so that Inf gives Inf and not NaN.
  const Floats scaled_tail = tail * power;
  const Floats cdf = multiply_add(scaled_tail, -kUnit, 1.0F);
  const Floats cdf_error = multiply_add(scaled_tail, kUnit, cdf - 1.0F);
  const Floats error = multiply_add(cdf_error, a, multiply_add(-cdf, a, cdf * a));
  return select(x < 0.0F, negative_result, cdf * x - error);
}

}  // namespace wavecast::stages

#endif
