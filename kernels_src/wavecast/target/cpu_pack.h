// The CPU's pack: an array with one element per lane, which loops over lanes turn into vectors.
#ifndef WAVECAST_TARGET_CPU_PACK_H
#define WAVECAST_TARGET_CPU_PACK_H

#include "wavecast/launch.h"
#include "wavecast/target/vector.h"

namespace wavecast {

constexpr bool kAlignedAccess = false;
// An output of this size would not stay in the caches anyway.
constexpr u64 kStreamedBytes = 32 << 20;

template <class T, T... I>
struct IndexList {};
template <int N>
using Indices = __make_integer_seq<IndexList, int, N>;

// Vectorised whole, so that the arrays of a chain of loops can live in registers.
template <int N, class Body>
WAVECAST_FN void for_lanes(Body body) {
  if constexpr (N < 8) {
#pragma unroll
    for (int i = 0; i < N; ++i) body(i);
  } else {
#pragma clang loop vectorize(assume_safety) vectorize_width(N) interleave_count(1) unroll(disable)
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

  // The other lanes are zero.
  template <class CodeOf>
  static WAVECAST_FN Pack from_first_lanes(int count, CodeOf code_of) {
    Pack pack{};
    for_first_lanes<N>(count, [&](int i) WAVECAST_INLINE { pack.set(i, code_of(i)); });
    return pack;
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

  template <int Run, int First>
  [[nodiscard]] WAVECAST_FN Pack<Bits, N / 2> every_other() const {
    return pick_runs<Run, First>(Indices<N / 2>{});
  }

  // The packed form of elements under 8 bits.
  [[nodiscard]] WAVECAST_FN Pack<8, kBytes> bytes() const {
    const auto spread = bit_cast<Units>(*this);
    Units joined = {};
#pragma unroll
    for (int i = 0; i < kUnit; ++i) joined |= (spread >> (i * (8 - Bits))) & field(i);
    const auto used = drop_gaps(bit_cast<Vector<u8, N>>(joined), Indices<N>{});
    Pack<8, kBytes> packed;
    __builtin_memcpy(packed.lanes, &used, kBytes);
    return packed;
  }

  static WAVECAST_FN Pack load(const u8* address) {
    // The hardware's prefetcher stops at each page's end. A prefetch past the tensor is harmless.
    for (int line = 0; line < kBytes; line += 64) __builtin_prefetch(address + line + 2048);
    if constexpr (Bits >= 8) {
      Pack pack;
      __builtin_memcpy(pack.lanes, address, kBytes);
      return pack;
    } else {
      Vector<u8, N> used = {};
      __builtin_memcpy(&used, address, kBytes);
      const auto joined = bit_cast<Units>(add_gaps(used, Indices<N>{}));
      Units spread = {};
#pragma unroll
      for (int i = 0; i < kUnit; ++i) spread |= (joined & field(i)) << (i * (8 - Bits));
      return bit_cast<Pack>(spread);
    }
  }

  WAVECAST_FN void store(u8* address) const {
    if constexpr (Bits >= 8) {
      // A line is read before it is written.
      for (int line = 0; line < kBytes; line += 64) __builtin_prefetch(address + line + 2048, 1);
      __builtin_memcpy(address, lanes, kBytes);
    } else {
      bytes().store(address);
    }
  }

  // Past the caches, which saves reading each line first. The launcher fences afterwards.
  WAVECAST_FN void stream(u8* address) const {
    if constexpr (Bits >= 8 && kBytes % 32 == 0) {
      using Line = Vector<u32, kBytes % 64 == 0 ? 16 : 8>;
      if (reinterpret_cast<u64>(address) % sizeof(Line) == 0) {
#pragma unroll
        for (u32 i = 0; i < kBytes / sizeof(Line); ++i) {
          Line line;
          __builtin_memcpy(&line, reinterpret_cast<const u8*>(lanes) + i * sizeof(Line),
                           sizeof(Line));
          __builtin_nontemporal_store(line, reinterpret_cast<Line*>(address) + i);
        }
        return;
      }
    }
    store(address);
  }

 private:
  template <int Run, int First, int... I>
  [[nodiscard]] WAVECAST_FN Pack<Bits, N / 2> pick_runs(IndexList<int, I...> /*lanes*/) const {
    const auto all = bit_cast<Vector<Storage<Bits>, N>>(*this);
    return bit_cast<Pack<Bits, N / 2>>(
        __builtin_shufflevector(all, all, (I + (I / Run + First) * Run)...));
  }

  // Packing works on integers that each hold one unit's lanes. Joined, a unit's fields fill the
  // integer's first kUnitBytes bytes, and the rest is a gap.
  static constexpr int kUnit = unit_lanes(Bits);
  static constexpr int kUnitBytes = kUnit * Bits / 8;
  using Units = Vector<Storage<kUnit * 8>, (N + kUnit - 1) / kUnit>;

  static WAVECAST_FN Storage<kUnit * 8> field(int i) { return kLowMask<Bits> << (i * Bits); }

  template <int... I>
  static WAVECAST_FN Vector<u8, N> drop_gaps(Vector<u8, N> x, IndexList<int, I...> /*lanes*/) {
    return __builtin_shufflevector(x, x,
                                   (I < kBytes ? I / kUnitBytes * kUnit + I % kUnitBytes : 0)...);
  }

  template <int... I>
  static WAVECAST_FN Vector<u8, N> add_gaps(Vector<u8, N> x, IndexList<int, I...> /*lanes*/) {
    return __builtin_shufflevector(x, x, (I / kUnit * kUnitBytes + I % kUnit % kUnitBytes)...);
  }
};

}  // namespace wavecast

#endif
