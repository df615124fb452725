// Correctly rounded division in a few instructions, for operands far from the limits of f32. A
// GPU's own division takes about ten, most of them to handle operands near those limits.
#ifndef WAVECAST_STAGES_DIVISION_H
#define WAVECAST_STAGES_DIVISION_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// One Newton-Raphson step, which gives the correctly rounded 1 / x from any estimate within 1 ulp.
// A plain step always lands just under 1 / x, and so rounds the wrong way if x's significand is all
// ones. The bias of about 2^-48 on the residual mends that case and breaks no other.
template <class Real>
WAVECAST_FN Real refine_reciprocal(Real x, Real estimate) {
  return multiply_add(multiply_add(-x, estimate, 1.0F) + 0x1.000002p-48F, estimate, estimate);
}

// The correctly rounded 1 / x, for x from 2^-125 to 2^125.9.
WAVECAST_FN float reciprocal(float x) {
  return kHasVectorDivision ? 1 / x : refine_reciprocal(x, estimate_reciprocal(x));
}

WAVECAST_FN Floats reciprocal(Floats x) {
  if (kHasVectorDivision) return 1.0F / x;
  Floats estimate;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) estimate[i] = estimate_reciprocal(x[i]);
  return refine_reciprocal(x, estimate);
}

// The correctly rounded x / divisor, given the divisor's correctly rounded reciprocal. An FMA finds
// the remainder of the first guess, and a second FMA corrects the guess by it (Markstein's division
// step). The quotient must be finite. For |x| under 2^-100 the remainder may underflow, which costs
// up to 2^-149 / divisor, but never changes the sign.
WAVECAST_FN float divide(float x, float divisor, float reciprocal) {
  const float guess = x * reciprocal;
  return multiply_add(multiply_add(guess, divisor, -x), -reciprocal, guess);
}

WAVECAST_FN Floats divide(Floats x, float divisor, float reciprocal) {
  x = in_register_pairs(x);
  const Floats guess = x * reciprocal;
  return multiply_add(multiply_add(guess, divisor, -x), -reciprocal, guess);
}

// x / divisor, for a sigmoid's denominator 1 + e^-|z|. The divisor is from 1 to 2, and must be
// exactly 1 or 2 where x is infinite or under 2^-100, so that the first guess is already right
// there. An infinite guess has a NaN remainder, which replace_nan keeps out of the result.
WAVECAST_FN Floats sigmoid_quotient(Floats x, Floats divisor) {
  if (kHasVectorDivision) return x / divisor;
  const Floats inverse = reciprocal(divisor);
  x = in_register_pairs(x);
  const Floats guess = x * inverse;
  return multiply_add(replace_nan(multiply_add(guess, divisor, -x)), -inverse, guess);
}

}  // namespace wavecast::stages

#endif
