// Division by a launch's constants, to turn an element's index into coordinates.
#ifndef WAVECAST_INDEX_H
#define WAVECAST_INDEX_H

#include "wavecast/types.h"

namespace wavecast {

// The most axes of a launch, after adjacent axes with compatible strides have been merged.
constexpr int kMaxAxes = 16;

// Division by multiplication, exact for dividends under 2^63 (Granlund and Montgomery, 1994):
// shift is ceil(log2 value), and multiplier is ceil(2^(63 + shift) / value).
struct Divisor {
  u64 value;
  u64 multiplier;
  u32 shift;

  [[nodiscard]] WAVECAST_FN u64 divide(u64 dividend) const {
    return multiply_high(dividend * 2, multiplier) >> shift;
  }

  [[nodiscard]] WAVECAST_FN u64 remainder(u64 dividend, u64 quotient) const {
    return dividend - quotient * value;
  }
};

}  // namespace wavecast

#endif
