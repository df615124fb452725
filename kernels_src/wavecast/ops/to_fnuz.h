// to_fnuz. A target header comes first.
#ifndef WAVECAST_OPS_TO_FNUZ_H
#define WAVECAST_OPS_TO_FNUZ_H

#include "wavecast/convert_lanes.h"

namespace wavecast {

// e4m3fnuz's bias is one more, so a code of e4m3fn stands for half its value there. Only -0, whose
// code is NaN there, and the NaNs, whose codes are numbers, have to change.
template <int N>
WAVECAST_FN Pack<8, N> halve_to_fnuz(const Pack<8, N>& x) {
  Pack<8, N> result{};
  for_lanes<N>([&](int i) WAVECAST_INLINE {
    const u32 magnitude = x.get(i) & 0x7F;
    result.set(i, magnitude == 0 ? 0 : magnitude == 0x7F ? 0x80 : x.get(i));
  });
  return result;
}

template <Dtype D, Path P, int N>
WAVECAST_FN Pack<Traits<D>::kBits, N> double_scales(const Pack<Traits<D>::kBits, N>& scales) {
  const Pack<32, N> wide = to_f32<D, P>(scales);
  Pack<32, N> doubled{};
  for_lanes<N>([&](int i) WAVECAST_INLINE {
    doubled.set(i, bit_cast<u32>(bit_cast<float>(wide.get(i)) * 2));
  });
  return convert_lanes<Dtype::f32, D, Round::nearest_even, false, P>(doubled);
}

}  // namespace wavecast

#endif
