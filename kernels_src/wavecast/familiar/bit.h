// The parts of <bit> that device code uses. The loops are for constants; __popc, __clz and __ffs
// are quicker on variables.
#ifndef WAVECAST_FAMILIAR_BIT_H
#define WAVECAST_FAMILIAR_BIT_H

#include "wavecast/familiar/type_traits.h"

namespace wavecast::standard {

using wavecast::bit_cast;  // NOLINT(misc-unused-using-decls)

template <class Unsigned>
WAVECAST_FN constexpr int popcount(Unsigned x) {
  int count = 0;
  for (; x != 0; x &= x - 1) ++count;
  return count;
}

template <class Unsigned>
WAVECAST_FN constexpr int bit_width(Unsigned x) {
  int width = 0;
  for (; x != 0; x >>= 1) ++width;
  return width;
}

template <class Unsigned>
WAVECAST_FN constexpr int countl_zero(Unsigned x) {
  return 8 * sizeof(x) - standard::bit_width(x);
}

template <class Unsigned>
WAVECAST_FN constexpr int countr_zero(Unsigned x) {
  return standard::popcount(static_cast<Unsigned>(~x & (x - 1)));
}

template <class Unsigned>
WAVECAST_FN constexpr bool has_single_bit(Unsigned x) {
  return x != 0 && (x & (x - 1)) == 0;
}

template <class Unsigned>
WAVECAST_FN constexpr Unsigned bit_floor(Unsigned x) {
  return x == 0 ? 0 : Unsigned{1} << (standard::bit_width(x) - 1);
}

template <class Unsigned>
WAVECAST_FN constexpr Unsigned bit_ceil(Unsigned x) {
  return x <= 1 ? 1 : Unsigned{1} << standard::bit_width(x - 1);
}

}  // namespace wavecast::standard

#endif
