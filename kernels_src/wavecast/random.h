// The random bits of stochastic rounding. Frozen: docs/numerics.md promises these exact values.
#ifndef WAVECAST_RANDOM_H
#define WAVECAST_RANDOM_H

#include "wavecast/types.h"

namespace wavecast {

// A seed or offset argument: `value`, plus *pointer, read when the kernel runs, if that is not
// null.
struct Counter {
  u64 value;
  const u64* pointer;

  [[nodiscard]] WAVECAST_FN u64 read() const {
    return pointer != nullptr ? value + *pointer : value;
  }
};

// A position in one fixed sequence of 2^64 random words.
struct RandomStream {
  u64 position;

  // The seed picks the start, as the first output of SplitMix64.
  static WAVECAST_FN RandomStream start(u64 seed, u64 offset) {
    u64 z = seed + 0x9E3779B97F4A7C15ULL;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return {(z ^ (z >> 31)) + offset};
  }

  [[nodiscard]] WAVECAST_FN RandomStream skip(u64 count) const { return {position + count}; }

  // The word at position + lane. The 64-bit sum is done in halves, so that vector code needs only
  // 32-bit arithmetic.
  WAVECAST_FN u32 operator[](u32 lane) const {
    const u32 low = static_cast<u32>(position) + lane;
    const u32 high = static_cast<u32>(position >> 32) + (low < lane);
    return mix(mix(low) + high);
  }

  // MurmurHash3's finaliser.
  static WAVECAST_FN u32 mix(u32 x) {
    x = (x ^ (x >> 16)) * 0x85EBCA6BU;
    x = (x ^ (x >> 13)) * 0xC2B2AE35U;
    return x ^ (x >> 16);
  }
};

}  // namespace wavecast

#endif
