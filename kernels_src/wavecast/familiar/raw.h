// The bits of an f16 or a bf16, and of a pair of them, as in __half_raw and __half2_raw.
#ifndef WAVECAST_FAMILIAR_RAW_H
#define WAVECAST_FAMILIAR_RAW_H

#include "wavecast/arithmetic.h"

namespace wavecast::familiar {

template <class Half>
struct Raw {
  union {
    u16 x;
    Half data;  // HIP's view of the same bits
  };

  Raw() = default;
  WAVECAST_FN constexpr Raw(u16 bits) : x(bits) {}
  WAVECAST_FN Raw(Half value) : x(value.bits) {}
  WAVECAST_FN operator Half() const { return Half::from_bits(x); }
};

template <class Half>
struct alignas(4) RawPair {
  u16 x;
  u16 y;

  RawPair() = default;
  WAVECAST_FN constexpr RawPair(u16 low, u16 high) : x(low), y(high) {}
  WAVECAST_FN RawPair(Pair<Half> pair) : x(pair.x.bits), y(pair.y.bits) {}
  WAVECAST_FN operator Pair<Half>() const { return {Half::from_bits(x), Half::from_bits(y)}; }
};

}  // namespace wavecast::familiar

#endif
