// The adapter from stages to the device library, whose templates convert between any two formats
// and evaluate every function. Those compile slowly, so common conversions also have fast paths:
// see runtime/codegen/conversions.cpp.
#ifndef WAVECAST_STAGES_LIBRARY_H
#define WAVECAST_STAGES_LIBRARY_H

#include "wavecast/convert_pack.h"

namespace wavecast::stages {

template <class T, int Bytes>
struct alignas(Bytes == sizeof(T) ? alignof(T) : Bytes) Padded {
  T value;
};

// A library Pack has the same bytes as a stage's vector, less any padding at the vector's end.
template <int Bits, class Lanes>
WAVECAST_FN Pack<Bits, kLanes> to_pack(Lanes lanes) {
  return bit_cast<Padded<Pack<Bits, kLanes>, sizeof(Lanes)>>(lanes).value;
}

template <class Lanes, int Bits>
WAVECAST_FN Lanes from_pack(const Pack<Bits, kLanes>& pack) {
  return bit_cast<Lanes>(Padded<Pack<Bits, kLanes>, sizeof(Lanes)>{pack});
}

// Rounds x to an integer, adds the zero point and saturates, in that order, as ONNX does. The clamp
// is applied before the addition, to bounds less the zero point, so that the sum cannot overflow.
template <Dtype To, Round R, Path P>
WAVECAST_FN Pack<Traits<To>::kBits, kLanes> round_with_zero_points(
    const Pack<32, kLanes>& x, const Pack<32, kLanes>& zero_points, RandomStream random = {}) {
  using T = Traits<To>;
  constexpr Dtype kInteger = T::kBits <= 8 ? Dtype::i16 : Dtype::i32;
  const auto rounded = convert_pack<Dtype::f32, kInteger, R, true, P>(x, random);
  Pack<T::kBits, kLanes> codes{};
  for_lanes<kLanes>([&](int i) WAVECAST_INLINE {
    const auto zero = static_cast<i32>(bit_cast<float>(zero_points.get(i)));
    const i32 raised =
        greater(integer_value<kInteger>(rounded.get(i)), -static_cast<i32>(T::kSignMask) - zero);
    codes.set(i, (lesser(raised, static_cast<i32>(T::kMax) - zero) + zero) & kLowMask<T::kBits>);
  });
  return codes;
}

}  // namespace wavecast::stages

#endif
