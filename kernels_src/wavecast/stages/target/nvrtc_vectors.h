// The vectors of clang_vectors.h for NVRTC, which has no vector types.
#ifndef WAVECAST_STAGES_TARGET_NVRTC_VECTORS_H
#define WAVECAST_STAGES_TARGET_NVRTC_VECTORS_H

#include "wavecast/launch.h"

#define WAVECAST_LANEWISE(Result, lane)           \
  Result result;                                  \
  WAVECAST_UNROLL                                 \
  for (int i = 0; i < N; ++i) result[i] = (lane); \
  return result

#define WAVECAST_OPERATOR(symbol)                                 \
  friend WAVECAST_FN Vector operator symbol(Vector a, Vector b) { \
    WAVECAST_LANEWISE(Vector, a[i] symbol b[i]);                  \
  }

#define WAVECAST_COMPARISON(symbol)                             \
  friend WAVECAST_FN Mask operator symbol(Vector a, Vector b) { \
    WAVECAST_LANEWISE(Mask, a[i] symbol b[i] ? -1 : 0);         \
  }

namespace wavecast::stages {

constexpr u32 kLanes = WAVECAST_LANES;

template <class T, int N>
struct Vector {
  using Mask = Vector<i32, N>;
  T lanes[N];

  Vector() = default;
  WAVECAST_FN Vector(T all) {  // NOLINT(google-explicit-constructor): as Clang's vectors do.
    WAVECAST_UNROLL
    for (T& lane : lanes) lane = all;
  }

  WAVECAST_FN T& operator[](int i) { return lanes[i]; }
  WAVECAST_FN T operator[](int i) const { return lanes[i]; }
  WAVECAST_FN Vector operator-() const { WAVECAST_LANEWISE(Vector, -lanes[i]); }
  WAVECAST_FN Vector operator~() const { WAVECAST_LANEWISE(Vector, ~lanes[i]); }

  WAVECAST_OPERATOR(+)
  WAVECAST_OPERATOR(-)
  WAVECAST_OPERATOR(*)
  WAVECAST_OPERATOR(/)
  WAVECAST_OPERATOR(&)
  WAVECAST_OPERATOR(|)
  WAVECAST_OPERATOR(^)
  WAVECAST_OPERATOR(<<)
  WAVECAST_OPERATOR(>>)
  WAVECAST_COMPARISON(<)
  WAVECAST_COMPARISON(<=)
  WAVECAST_COMPARISON(>)
  WAVECAST_COMPARISON(>=)
  WAVECAST_COMPARISON(==)
  WAVECAST_COMPARISON(!=)
};

using Floats = Vector<float, kLanes>;
using Words = Vector<u32, kLanes>;
using Mask = Vector<i32, kLanes>;

WAVECAST_FN Words as_words(Floats x) { return bit_cast<Words>(x); }
WAVECAST_FN Floats as_floats(Words x) { return bit_cast<Floats>(x); }

template <class T, int N>
WAVECAST_FN Vector<T, N> select_lanes(Mask mask, Vector<T, N> yes, Vector<T, N> no) {
  WAVECAST_LANEWISE(decltype(yes), mask[i] != 0 ? yes[i] : no[i]);
}
WAVECAST_FN Floats select(Mask mask, Floats yes, Floats no) { return select_lanes(mask, yes, no); }
WAVECAST_FN Words select(Mask mask, Words yes, Words no) { return select_lanes(mask, yes, no); }

WAVECAST_FN Floats magnitude(Floats x) {
  WAVECAST_UNROLL
  for (float& lane : x.lanes) lane = fabsf(lane);
  return x;
}

// NVRTC moves an aligned struct with the widest instructions that its alignment allows.
template <int Bytes, int Alignment>
struct alignas(Alignment) Stored {
  using Piece = Storage<(Alignment < 4 ? Alignment : 4) * 8>;
  Piece pieces[Bytes / sizeof(Piece)];
};

template <class T, int Bytes, int Alignment>
WAVECAST_FN T read(const u8* address) {
  const auto stored = *reinterpret_cast<const Stored<Bytes, Alignment>*>(address);
  T value = 0;
  memcpy(&value, &stored, Bytes);
  return value;
}

template <int Bytes, int Alignment, class T>
WAVECAST_FN void write(u8* address, T value) {
  Stored<Bytes, Alignment> stored;
  memcpy(&stored, &value, Bytes);
  *reinterpret_cast<Stored<Bytes, Alignment>*>(address) = stored;
}

}  // namespace wavecast::stages

#undef WAVECAST_COMPARISON
#undef WAVECAST_OPERATOR
#undef WAVECAST_LANEWISE

#endif
