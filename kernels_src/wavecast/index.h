// From an element's logical index to its place in strided tensors.
#ifndef WAVECAST_INDEX_H
#define WAVECAST_INDEX_H

#include "wavecast/types.h"

namespace wavecast {

// Axes that can be merged count as one.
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

  // The same with 31 in place of 63, for a `value` and a dividend under 2^31.
  [[nodiscard]] WAVECAST_FN u32 divide(u32 dividend) const {
    const auto shorter = static_cast<u32>((multiplier + 0xFFFFFFFF) >> 32);
    return static_cast<u32>(u64{dividend * 2} * shorter >> 32) >> shift;
  }

  template <class Index>
  [[nodiscard]] WAVECAST_FN Index remainder(Index dividend, Index quotient) const {
    return dividend - quotient * static_cast<Index>(value);
  }
};

// One number for each of an op's tensors, in elements.
template <int Tensors>
struct Offsets {
  i64 of[Tensors];
};

// Tensors of one shape. Axis 0 is the one that varies fastest.
template <int Tensors>
struct IndexMap {
  struct Axis {
    Divisor size;
    Offsets<Tensors> stride;
  };
  int rank;
  Axis axes[kMaxAxes];

  [[nodiscard]] WAVECAST_FN Offsets<Tensors> locate(u64 index) const {
    Offsets<Tensors> offsets{};
    for (int a = 0; a < rank; ++a) {
      const u64 outer = axes[a].size.divide(index);
      const auto coordinate = static_cast<i64>(axes[a].size.remainder(index, outer));
      for (int t = 0; t < Tensors; ++t) offsets.of[t] += coordinate * axes[a].stride.of[t];
      index = outer;
    }
    return offsets;
  }
};

}  // namespace wavecast

#endif
