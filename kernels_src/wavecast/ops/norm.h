// The per-row arithmetic of rmsnorm and layernorm.
#ifndef WAVECAST_OPS_NORM_H
#define WAVECAST_OPS_NORM_H

#include "wavecast/stages/division.h"

namespace wavecast::stages {

WAVECAST_FN float inverse_deviation(float variance, float eps) {
  // The square root of a positive, finite f32 is always in the range of `reciprocal`. For 0 and Inf
  // the Newton step gives NaN, but the estimate is already exact.
  const float deviation = square_root(variance + eps);
  const float refined = reciprocal(deviation);
  return refined == refined ? refined : estimate_reciprocal(deviation);
}

// The corrected two-pass variance. `mean_square` is the mean of (x - m)^2, where m is the rounded
// mean. `mean_error` is the mean of x - m, and so removes the effect of m's rounding.
WAVECAST_FN float corrected_variance(float mean_square, float mean_error) {
  return greater(0.0F, mean_square - mean_error * mean_error);
}

}  // namespace wavecast::stages

#endif
