// floor, ceil, trunc, rint and round.
#ifndef WAVECAST_MATH_WHOLE_H
#define WAVECAST_MATH_WHOLE_H

#include "wavecast/math/function.h"

namespace wavecast::math {

template <Round R>
struct ToWhole : Exact {
  static WAVECAST_FN float at(float x) {
    if constexpr (Whole<R>::kExists) {
      return Whole<R>::run(x);
    } else {
      // From 2^23 up every f32 is an integer. Below that, adding 2^23 rounds to the nearest even
      // one.
      const float magnitude = magnitude_of(x);
      const float nearest = magnitude < 0x1p23F ? (magnitude + 0x1p23F) - 0x1p23F : magnitude;
      const float truncated = nearest > magnitude ? nearest - 1 : nearest;
      const float fraction = magnitude - truncated;
      const bool outward = R == Round::nearest_away ? fraction >= 0.5F
                           : R == Round::toward_zero
                               ? false
                               : fraction > 0 && (x < 0) == (R == Round::down);
      return with_sign_of(R == Round::nearest_even ? nearest
                          : outward                ? truncated + 1
                                                   : truncated,
                          x);
    }
  }
};
using Floor = ToWhole<Round::down>;
using Ceil = ToWhole<Round::up>;
using Trunc = ToWhole<Round::toward_zero>;
using Rint = ToWhole<Round::nearest_even>;
using RoundAway = ToWhole<Round::nearest_away>;

}  // namespace wavecast::math

#endif
