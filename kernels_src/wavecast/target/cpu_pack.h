// The CPU's pack: an array with one element per lane, which loops over lanes turn into vectors.
#ifndef WAVECAST_TARGET_CPU_PACK_H
#define WAVECAST_TARGET_CPU_PACK_H

#include "wavecast/launch.h"

namespace wavecast {

constexpr bool kAlignedAccess = false;

// Vectorised whole, so that the arrays of a chain of loops can live in registers.
template <int N, class Body>
WAVECAST_FN void for_lanes(Body body) {
  if constexpr (N < 8) {
#pragma unroll
    for (int i = 0; i < N; ++i) body(i);
  } else {
#pragma clang loop vectorize(assume_safety) vectorize_width(N) interleave_count(1)
    for (int i = 0; i < N; ++i) body(i);
  }
}

template <int N, class Body>
WAVECAST_FN void for_first_lanes(int count, Body body) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (int i = 0; i < count; ++i) body(i);
}

template <int Bits, int N>
struct Pack {
  static constexpr int kBytes = N * Bits / 8;
  Storage<Bits> lanes[N];

  [[nodiscard]] WAVECAST_FN Word<Bits> get(int lane) const { return lanes[lane]; }
  WAVECAST_FN void set(int lane, Word<Bits> code) {
    lanes[lane] = static_cast<Storage<Bits>>(code);
  }

  template <int Lanes>
  [[nodiscard]] WAVECAST_FN Pack<Bits, Lanes> slice(int first) const {
    Pack<Bits, Lanes> part;
    __builtin_memcpy(part.lanes, lanes + first, sizeof(part));
    return part;
  }

  template <int Lanes>
  WAVECAST_FN void insert(int first, const Pack<Bits, Lanes>& part) {
    __builtin_memcpy(lanes + first, part.lanes, sizeof(part));
  }

  // The packed form of elements under 8 bits.
  [[nodiscard]] WAVECAST_FN Pack<8, kBytes> bytes() const {
    Pack<8, kBytes> packed;
    const auto groups = bit_cast<Pack<kGroup * 8, N / kGroup>>(*this);
    for_lanes<N / kGroup>([&](int g) WAVECAST_INLINE {
      u32 joined = 0;
#pragma unroll
      for (int i = 0; i < kGroup; ++i)
        joined |= (groups.get(g) >> (i * (8 - Bits))) & (kLowMask<Bits> << (i * Bits));
#pragma unroll
      for (int b = 0; b < kGroupBytes; ++b) packed.set(g * kGroupBytes + b, joined >> (b * 8));
    });
    return packed;
  }

  static WAVECAST_FN Pack load(const u8* address) {
    if constexpr (Bits >= 8) {
      Pack pack;
      __builtin_memcpy(pack.lanes, address, kBytes);
      return pack;
    } else {
      Pack<kGroup * 8, N / kGroup> groups;
      for_lanes<N / kGroup>([&](int g) WAVECAST_INLINE {
        u32 joined = 0;
#pragma unroll
        for (int b = 0; b < kGroupBytes; ++b)
          joined |= u32{address[g * kGroupBytes + b]} << (b * 8);
        u32 spread = 0;
#pragma unroll
        for (int i = 0; i < kGroup; ++i)
          spread |= (joined & (kLowMask<Bits> << (i * Bits))) << (i * (8 - Bits));
        groups.set(g, spread);
      });
      return bit_cast<Pack>(groups);
    }
  }

  WAVECAST_FN void store(u8* address) const {
    if constexpr (Bits >= 8) {
      __builtin_memcpy(address, lanes, kBytes);
    } else {
      bytes().store(address);
    }
  }

 private:
  // Packed elements are moved in groups that fill whole bytes.
  static constexpr int kGroup = unit_lanes(Bits);
  static constexpr int kGroupBytes = kGroup * Bits / 8;
};

}  // namespace wavecast

#endif
