// Several numbers of one format in registers: Pair and Vec.
#ifndef WAVECAST_PACKS_H
#define WAVECAST_PACKS_H

#include "wavecast/number.h"

namespace wavecast {

// `x` is the low lane: the one at the lower address.
template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T x;
  T y;
};
using f16x2 = Pair<f16>;
using bf16x2 = Pair<bf16>;
using f32x2 = Pair<float>;

template <class T>
struct Lanes<Pair<T>> {
  static constexpr Dtype kDtype = kDtypeOf<T>;
  static constexpr int kCount = 2;
  static constexpr int kBits = Lanes<T>::kBits;
  using Element = T;
  template <class Other>
  using Of = Pair<Other>;

  static WAVECAST_FN Pack<kBits, 2> pack(Pair<T> pair) {
    if constexpr (kBits >= 16) {
      return bit_cast<Pack<kBits, 2>>(pair);
    } else {
      return {{Lanes<T>::code(pair.x) | (Lanes<T>::code(pair.y) << kBits)}};
    }
  }
  static WAVECAST_FN Pair<T> unpack(const Pack<kBits, 2>& pack) {
    if constexpr (kBits >= 16) {
      return bit_cast<Pair<T>>(pack);
    } else {
      return {Lanes<T>::from_code(pack.get(0)), Lanes<T>::from_code(pack.get(1))};
    }
  }
};

// clang-format off
template <class T> WAVECAST_FN Pair<T> pair_of(T low, T high) { return {low, high}; }
template <class T> WAVECAST_FN Pair<T> broadcast(T both) { return {both, both}; }
template <class T> WAVECAST_FN T low(Pair<T> pair) { return pair.x; }
template <class T> WAVECAST_FN T high(Pair<T> pair) { return pair.y; }
template <class T> WAVECAST_FN Pair<T> swap(Pair<T> pair) { return {pair.y, pair.x}; }
template <class T> WAVECAST_FN Pair<T> lows(Pair<T> a, Pair<T> b) { return {a.x, b.x}; }
template <class T> WAVECAST_FN Pair<T> highs(Pair<T> a, Pair<T> b) { return {a.y, b.y}; }
// clang-format on

// N elements, packed as in a tensor. A variable index makes a GPU move the Vec to scratch memory.
template <class T, int N>
struct Vec {
  static_assert(N >= 1 && N <= 32 && (N & (N - 1)) == 0, "a Vec has 1, 2, 4, 8, 16 or 32 lanes");
  static constexpr int kBits = Lanes<T>::kBits;
  static constexpr int kBytes = N * kBits / 8;
  // The alignment that `load` and `store` require.
  static constexpr int kAlignment = pack_alignment(kBytes);
  Pack<kBits, N> pack;

  static WAVECAST_FN Vec broadcast(T all) { return {repeat<kBits, N>(Lanes<T>::code(all))}; }

  static WAVECAST_FN Vec load(const void* address) {
    static_assert(N * kBits % 8 == 0, "a Vec in memory fills whole bytes");
    return {Pack<kBits, N>::load(static_cast<const u8*>(address))};
  }
  WAVECAST_FN void store(void* address) const {
    static_assert(N * kBits % 8 == 0, "a Vec in memory fills whole bytes");
    pack.store(static_cast<u8*>(address));
  }

  // The result is const so that `v[i] = x` is an error, and not an assignment to a copy.
  // NOLINTNEXTLINE(readability-const-return-type)
  WAVECAST_FN If<kIsNumber<T>, const T, T> operator[](int lane) const {
    return Lanes<T>::from_code(pack.get(lane));
  }
  WAVECAST_FN void set(int lane, T value) {
    Pack<kBits, N> changed{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      changed.set(i, i == lane ? Lanes<T>::code(value) : pack.get(i));
    });
    pack = changed;
  }
};

template <class T, int N>
struct Lanes<Vec<T, N>> {
  static constexpr Dtype kDtype = kDtypeOf<T>;
  static constexpr int kCount = N;
  static constexpr int kBits = Lanes<T>::kBits;
  using Element = T;
  template <class Other>
  using Of = Vec<Other, N>;

  static WAVECAST_FN Pack<kBits, N> pack(const Vec<T, N>& vec) { return vec.pack; }
  static WAVECAST_FN Vec<T, N> unpack(const Pack<kBits, N>& pack) { return {pack}; }
};

}  // namespace wavecast

#endif
