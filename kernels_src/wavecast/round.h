// The rounding modes, as operations on a sign and an unsigned magnitude.
#ifndef WAVECAST_ROUND_H
#define WAVECAST_ROUND_H

#include "wavecast/types.h"

namespace wavecast {

// In the order of wavecast_round in the C API.
enum class Round : u8 { nearest_even, nearest_away, toward_zero, down, up, odd, stochastic };

// Whether a finite value that overflows stops at the largest number even without saturation.
template <Round R>
WAVECAST_FN bool stops_at_max(bool negative) {
  return R == Round::toward_zero || R == Round::odd || (R == Round::down && !negative) ||
         (R == Round::up && negative);
}

// The top 32 bits of the fraction of magnitude / 2^shift, for any shift above zero.
template <class U>
WAVECAST_FN u32 top_discarded_bits(U magnitude, u32 shift) {
  constexpr u32 kLast = sizeof(U) * 8 - 1;
  return static_cast<u32>(shift <= 32 ? magnitude << ((32 - shift) & 31)
                                      : magnitude >> lesser(shift - 32, kLast));
}

// magnitude / 2^shift, rounded to an integer. `shift` is above zero. The magnitude's top bit must
// be clear, so that adding less than 2^shift cannot wrap. If `shift` can exceed U's width, the top
// two bits must be clear, so that the clamped shift still leaves a fraction under one half.
template <Round R, class U>
WAVECAST_FN U shift_and_round(U magnitude, u32 shift, bool negative, u32 random) {
  const u32 clamped = lesser<u32>(shift, sizeof(U) * 8 - 1);
  const U fraction_mask = (U{1} << clamped) - 1;
  const U kept = magnitude >> clamped;
  if constexpr (R == Round::nearest_even) {
    // Adding just under one half carries for every fraction above a half. Adding the last kept bit
    // makes a tie carry too if the result would be odd.
    return (magnitude + (fraction_mask >> 1) + (kept & 1)) >> clamped;
  } else if constexpr (R == Round::nearest_away) {
    return (magnitude + (fraction_mask >> 1) + 1) >> clamped;
  } else if constexpr (R == Round::toward_zero) {
    return kept;
  } else if constexpr (R == Round::odd) {
    return kept | ((magnitude & fraction_mask) != 0);
  } else if constexpr (R == Round::stochastic) {
    // a + b carries out of 32 bits exactly when a > ~b.
    return kept + (top_discarded_bits(magnitude, shift) > ~random);
  } else {
    const bool away_from_zero = negative == (R == Round::down);
    return (magnitude + (away_from_zero ? fraction_mask : 0)) >> clamped;
  }
}

}  // namespace wavecast

#endif
