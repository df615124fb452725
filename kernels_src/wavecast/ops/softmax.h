// The arithmetic of softmax and log_softmax.
#ifndef WAVECAST_OPS_SOFTMAX_H
#define WAVECAST_OPS_SOFTMAX_H

#include "wavecast/stages/exponential.h"
#include "wavecast/stages/geometry.h"

namespace wavecast::stages {

// A tile's maximum, raised above -Inf, so that a tile of all -Inf sums to 0 and not to NaN.
WAVECAST_FN float finite_max(float max) { return greater(-kLargestFloat, max); }

// e^(x - max), where no x is above `max`.
WAVECAST_FN Floats exp_minus_max(Floats x, float max) {
  return exp_nonpositive(at_least(x - max, kMinExpArgument));
}

// Online softmax. Each tile gives its maximum m and its sum of e^(x - m). Merging rescales the
// running sum and the tile's sum to the larger of their maxima.
struct SoftmaxOfTiles {
  float max = -kLargestFloat;
  double sum = 0;

  WAVECAST_FN void add(Partial tile) {
    const float new_max = greater(max, as_float(tile.first));
    Floats maxima = max;
    maxima[1] = as_float(tile.first);
    const Floats factors = exp_minus_max(maxima, new_max);
    sum = sum * static_cast<double>(factors[0]) +
          static_cast<double>(as_float(tile.second) * factors[1]);
    max = new_max;
  }
  [[nodiscard]] WAVECAST_FN Partial result() const {
    return {as_word(max), as_word(static_cast<float>(sum))};
  }
};

}  // namespace wavecast::stages

#endif
