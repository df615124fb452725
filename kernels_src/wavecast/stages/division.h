// Correctly rounded division in a few instructions, for operands of a moderate size. A GPU's own
// division takes about ten, most of them for operands near the limits of f32.
#ifndef WAVECAST_STAGES_DIVISION_H
#define WAVECAST_STAGES_DIVISION_H

#include "wavecast/stages/arithmetic.h"

namespace wavecast::stages {

// One Newton step always lands just under the reciprocal, which rounds wrongly if x's significand
// is all ones. With this bias it rounds correctly for every x, from every estimate within 1 ulp.
template <class Real>
WAVECAST_FN Real refine_reciprocal(Real x, Real estimate) {
  return multiply_add(multiply_add(-x, estimate, 1.0F) + 0x1.000002p-48F, estimate, estimate);
}

// 1 / x, for x from 2^-125 to 2^125.9.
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

// x / divisor, given the divisor's correctly rounded reciprocal: one correction by the remainder
// then rounds correctly too. The quotient must be finite. Where x is under 2^-100 the remainder may
// underflow, which costs up to 2^-149 / divisor, but never the sign.
WAVECAST_FN float divide(float x, float divisor, float reciprocal) {
  const float guess = x * reciprocal;
  return multiply_add(multiply_add(guess, divisor, -x), -reciprocal, guess);
}

WAVECAST_FN Floats divide(Floats x, float divisor, float reciprocal) {
  x = in_pairs(x);
  const Floats guess = x * reciprocal;
  return multiply_add(multiply_add(guess, divisor, -x), -reciprocal, guess);
}

// x / divisor, for a divisor from 1 to 2 that is exactly 1 or 2 if x is infinite or under 2^-100.
// The remainder of an infinite guess is NaN, which must not reach the result.
WAVECAST_FN Floats divide_by_one_to_two(Floats x, Floats divisor) {
  if (kHasVectorDivision) return x / divisor;
  const Floats inverse = reciprocal(divisor);
  x = in_pairs(x);
  const Floats guess = x * inverse;
  return multiply_add(without_nan(multiply_add(guess, divisor, -x)), -inverse, guess);
}

}  // namespace wavecast::stages

#endif
