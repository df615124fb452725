// The vectors that stages compute on, for Clang and hipRTC. nvrtc_vectors.h has the same names.
#ifndef WAVECAST_STAGES_TARGET_CLANG_VECTORS_H
#define WAVECAST_STAGES_TARGET_CLANG_VECTORS_H

#include "wavecast/launch.h"

namespace wavecast::stages {

// The number of elements in a pack. The generator chooses it for each kernel.
constexpr u32 kLanes = WAVECAST_LANES;

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));
using Floats = Vector<float, kLanes>;
using Words = Vector<u32, kLanes>;
using Halves = Vector<u16, kLanes>;
// What a comparison gives: all ones in the lanes where it holds.
using Mask = Vector<i32, kLanes>;

WAVECAST_FN Words as_words(Floats x) { return __builtin_bit_cast(Words, x); }
WAVECAST_FN Floats as_floats(Words x) { return __builtin_bit_cast(Floats, x); }
WAVECAST_FN Floats select(Mask mask, Floats yes, Floats no) { return mask ? yes : no; }
WAVECAST_FN Words select(Mask mask, Words yes, Words no) { return mask ? yes : no; }
WAVECAST_FN Floats magnitude(Floats x) { return __builtin_elementwise_abs(x); }

// Reads `Bytes` bytes into the start of a T, and zeroes the rest. The address is a multiple of
// `Alignment`.
template <class T, int Bytes, int Alignment>
WAVECAST_FN T read(const u8* address) {
  T value = 0;
  __builtin_memcpy(&value, __builtin_assume_aligned(address, Alignment), Bytes);
  return value;
}

template <int Bytes, int Alignment, class T>
WAVECAST_FN void write(u8* address, T value) {
  __builtin_memcpy(__builtin_assume_aligned(address, Alignment), &value, Bytes);
}

}  // namespace wavecast::stages

#endif
