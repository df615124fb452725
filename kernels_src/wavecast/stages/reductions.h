// The two reductions, and how the tiles of a long row merge.
#ifndef WAVECAST_STAGES_REDUCTIONS_H
#define WAVECAST_STAGES_REDUCTIONS_H

#include "wavecast/stages/arithmetic.h"
#include "wavecast/stages/geometry.h"

namespace wavecast::stages {

// A reduction has a commutative `merge` and its `identity`, for scalars and vectors alike. Sum's
// identity is -0, since adding +0 would change a -0. docs/numerics.md gives the order of a sum.
struct Sum {
  template <class T>
  static WAVECAST_FN T merge(T a, T b) {
    return a + b;
  }
  template <class T>
  static WAVECAST_FN T identity() {
    return -0.0F;
  }
};

// If any float is NaN, the result may be any of the operands.
struct Maximum {
  template <class T>
  static WAVECAST_FN T merge(T a, T b) {
    if constexpr (kIsSame<T, float>) {
      return maximum(a, b);
    } else if constexpr (kIsSame<T, Floats> || kIsSame<T, Words>) {
      return select(a > b, a, b);
    } else {
      return a > b ? a : b;
    }
  }
  template <class T>
  static WAVECAST_FN T identity() {
    if constexpr (kIsSame<T, float> || kIsSame<T, Floats>) {
      return as_float(kSignBit | kInfinityBits);
    } else {
      return 0;
    }
  }
};

// Sets the lanes from `count` on to the reduction's identity.
template <class Reduction, class Lanes>
WAVECAST_FN Lanes mask_tail(Lanes x, u32 count) {
  if (WAVECAST_WARP_SIZE == 0 && count == kLanes) return x;
  const auto identity = Reduction::template identity<Lanes>();
  WAVECAST_UNROLL
  for (u32 i = 1; i < kLanes; ++i) x[i] = i < count ? x[i] : identity[i];
  return x;
}

// A tile merger: `add` takes the Partial of each of a row's tiles, in order. Sums are kept in f64.
struct SumOfTiles {
  double first = -0.0;
  double second = -0.0;

  WAVECAST_FN void add(Partial tile) {
    first += static_cast<double>(as_float(tile.first));
    second += static_cast<double>(as_float(tile.second));
  }
  [[nodiscard]] WAVECAST_FN Partial result() const {
    return {as_word(static_cast<float>(first)), as_word(static_cast<float>(second))};
  }
};

// The tile merger for a maximum of unsigned keys.
struct MaximumOfTiles {
  u32 greatest = 0;

  WAVECAST_FN void add(Partial tile) { greatest = greater(greatest, tile.first); }
  [[nodiscard]] WAVECAST_FN Partial result() const { return {greatest, 0}; }
};

}  // namespace wavecast::stages

#endif
