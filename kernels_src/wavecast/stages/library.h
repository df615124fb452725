// Calls into the device library, whose templates convert between any two formats and evaluate every
// function. They take longer to compile, so the common conversions have plain stages too.
#ifndef WAVECAST_STAGES_LIBRARY_H
#define WAVECAST_STAGES_LIBRARY_H

#include "wavecast/convert_pack.h"

namespace wavecast::stages {

template <class T, int Bytes>
struct alignas(Bytes == sizeof(T) ? alignof(T) : Bytes) Padded {
  T value;
};

// The library's packs hold the same bytes as a stage's vectors, which may be padded.
template <int Bits, class Lanes>
WAVECAST_FN Pack<Bits, kLanes> to_pack(Lanes lanes) {
  return bit_cast<Padded<Pack<Bits, kLanes>, sizeof(Lanes)>>(lanes).value;
}

template <class Lanes, int Bits>
WAVECAST_FN Lanes from_pack(const Pack<Bits, kLanes>& pack) {
  return bit_cast<Lanes>(Padded<Pack<Bits, kLanes>, sizeof(Lanes)>{pack});
}

// The zero points are added to the rounded numbers, as in ONNX.
template <Dtype To, Round R, Path P>
WAVECAST_FN Pack<Traits<To>::kBits, kLanes> round_with_zero_points(
    const Pack<32, kLanes>& x, const Pack<32, kLanes>& zero_points, RandomStream random = {}) {
  using T = Traits<To>;
  constexpr Dtype kWhole = T::kBits <= 8 ? Dtype::i16 : Dtype::i32;
  const auto whole = convert_pack<Dtype::f32, kWhole, R, true, P>(x, random);
  Pack<T::kBits, kLanes> codes{};
  for_lanes<kLanes>([&](int i) WAVECAST_INLINE {
    const auto zero = static_cast<i32>(bit_cast<float>(zero_points.get(i)));
    const i32 raised =
        greater(integer_value<kWhole>(whole.get(i)), -static_cast<i32>(T::kSignMask) - zero);
    codes.set(i, (lesser(raised, static_cast<i32>(T::kMax) - zero) + zero) & kLowMask<T::kBits>);
  });
  return codes;
}

}  // namespace wavecast::stages

#endif
