// Moving elements between memory and packs, where whole aligned packs cannot be used.
// Offsets and strides count elements, and may be negative. A target header comes first.
#ifndef WAVECAST_MEMORY_H
#define WAVECAST_MEMORY_H

#include "wavecast/types.h"

namespace wavecast {

enum class Alignment : u8 { element, byte };

template <class T>
struct Bytes {
  u8 bytes[sizeof(T)];
};

template <int Bits>
WAVECAST_FN i64 byte_offset(i64 offset) {
  return Bits >= 8 ? offset * (Bits / 8) : (offset * Bits) >> 3;
}

template <int Bits, Alignment A>
WAVECAST_FN Word<Bits> load_element(const u8* base, i64 offset) {
  const u8* address = base + byte_offset<Bits>(offset);
  if constexpr (Bits < 8) {
    const auto shift = static_cast<u32>(offset * Bits) % 8;
    // The next byte is read only if the element reaches into it, since it may not exist.
    const u32 next = Bits == 6 ? address[shift + Bits > 8] : 0;
    return ((address[0] | (next << 8)) >> shift) & kLowMask<Bits>;
  } else if constexpr (A == Alignment::element) {
    return *reinterpret_cast<const Storage<Bits>*>(address);
  } else {
    return bit_cast<Storage<Bits>>(*reinterpret_cast<const Bytes<Storage<Bits>>*>(address));
  }
}

template <int Bits, Alignment A>
WAVECAST_FN void store_element(u8* base, i64 offset, Word<Bits> code) {
  u8* address = base + byte_offset<Bits>(offset);
  const auto stored = static_cast<Storage<Bits>>(code);
  if constexpr (A == Alignment::element) {
    *reinterpret_cast<Storage<Bits>*>(address) = stored;
  } else {
    *reinterpret_cast<Bytes<Storage<Bits>>*>(address) = bit_cast<Bytes<Storage<Bits>>>(stored);
  }
}

// Loads `count` elements, at least one, from offset_of(0), offset_of(1) and so on.
template <int Bits, int N, Alignment A, class OffsetOf>
WAVECAST_FN Pack<Bits, N> gather(const u8* base, int count, OffsetOf offset_of) {
  return Pack<Bits, N>::from_first_lanes(
      count, [&](int i) WAVECAST_INLINE { return load_element<Bits, A>(base, offset_of(i)); });
}

// Stores the first `count` lanes. Packed elements start on a byte and have a stride of one; what
// they leave of their last byte becomes zero.
template <Alignment A, int Bits, int N>
WAVECAST_FN void scatter(const Pack<Bits, N>& pack, u8* base, i64 offset, i64 stride, int count) {
  if constexpr (Bits < 8) {
    u8* address = base + byte_offset<Bits>(offset);
    const Pack<8, N * Bits / 8> bytes = pack.bytes();
    for_first_lanes<N * Bits / 8>((count * Bits + 7) / 8, [&](int i) WAVECAST_INLINE {
      const u32 used = lesser(count * Bits - i * 8, 8);
      address[i] = static_cast<u8>(bytes.get(i) & ((1U << used) - 1));
    });
  } else {
    for_first_lanes<N>(count, [&](int i) WAVECAST_INLINE {
      store_element<Bits, A>(base, offset + i * stride, pack.get(i));
    });
  }
}

}  // namespace wavecast

#endif
