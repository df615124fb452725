// rmsnorm and layernorm.
#ifndef WAVECAST_OPS_NORM_H
#define WAVECAST_OPS_NORM_H

#include "wavecast/stages/division.h"

namespace wavecast::stages {

WAVECAST_FN float inverse_deviation(float variance, float eps) {
  // A root is of a moderate size, or else it is 0 or Inf, whose reciprocals need no refining.
  const float deviation = square_root(variance + eps);
  const float refined = reciprocal(deviation);
  return refined == refined ? refined : estimate_reciprocal(deviation);
}

// `drift` is the mean of what the rounded mean left of the row, and makes up for that rounding.
WAVECAST_FN float variance_about(float mean_square, float drift) {
  return greater(0.0F, mean_square - drift * drift);
}

}  // namespace wavecast::stages

#endif
