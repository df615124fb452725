// Conversion of packs that may be too short for the target's instructions, down to one lane.
#ifndef WAVECAST_CONVERT_LANES_H
#define WAVECAST_CONVERT_LANES_H

#include "wavecast/target/math.h"
// convert_pack.h needs the target's Pack first.
#include "wavecast/convert_pack.h"

namespace wavecast {

// Truncates a pack to `Lanes` lanes, or pads it with zeros.
template <int Lanes, int Bits, int N>
WAVECAST_FN Pack<Bits, Lanes> resize(const Pack<Bits, N>& pack) {
  if constexpr (Lanes == N) {
    return pack;
  } else {
    Pack<Bits, Lanes> result{};
    for_lanes<(Lanes < N ? Lanes : N)>([&](int i) WAVECAST_INLINE { result.set(i, pack.get(i)); });
    return result;
  }
}

// N, padded to the instruction's width if that is four lanes or fewer. Such an instruction beats
// the portable code even with some lanes unused.
template <class Instruction, int N>
constexpr int kPaddedFor =
    N < Instruction::kLanes && Instruction::kLanes <= 4 ? Instruction::kLanes : N;

template <Dtype From, Dtype To, Round R, bool Saturate, Path P, int N>
WAVECAST_FN Pack<Traits<To>::kBits, N> convert_lanes(const Pack<Traits<From>::kBits, N>& pack,
                                                     RandomStream random = {}) {
  constexpr int kLanes = kPaddedFor<Narrow<To, R>, kPaddedFor<Widen<From>, N>>;
  return resize<N>(convert_pack<From, To, R, Saturate, P>(resize<kLanes>(pack), random));
}

template <Dtype From, Path P, int N>
WAVECAST_FN Pack<32, N> to_f32(const Pack<Traits<From>::kBits, N>& pack) {
  return convert_lanes<From, Dtype::f32, Round::nearest_even, false, P>(pack);
}

}  // namespace wavecast

#endif
