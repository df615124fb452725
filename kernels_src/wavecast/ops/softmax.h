// softmax and log_softmax.
#ifndef WAVECAST_OPS_SOFTMAX_H
#define WAVECAST_OPS_SOFTMAX_H

#include "wavecast/stages/exponential.h"
#include "wavecast/stages/geometry.h"

namespace wavecast::stages {

// Never -Inf, so that a tile that is all masked sums to 0.
WAVECAST_FN float finite_peak(float greatest) { return greater(-kLargestFloat, greatest); }

// e^(x - peak), where no x is above the peak.
WAVECAST_FN Floats powers_under(Floats x, float peak) {
  return decay(at_least(x - peak, kLeastExponent));
}

// Each tile gives its greatest element, and its sum of powers under that.
struct SoftmaxOfTiles {
  float peak = -kLargestFloat;
  double sum = 0;

  WAVECAST_FN void add(Partial tile) {
    const float higher = greater(peak, as_float(tile.first));
    Floats peaks = peak;
    peaks[1] = as_float(tile.first);
    const Floats factors = powers_under(peaks, higher);
    sum = sum * static_cast<double>(factors[0]) +
          static_cast<double>(as_float(tile.second) * factors[1]);
    peak = higher;
  }
  [[nodiscard]] WAVECAST_FN Partial result() const {
    return {as_word(peak), as_word(static_cast<float>(sum))};
  }
};

}  // namespace wavecast::stages

#endif
