// Clang's vector types, which its builtins take.
#ifndef WAVECAST_TARGET_VECTOR_H
#define WAVECAST_TARGET_VECTOR_H

#include "wavecast/native.h"

namespace wavecast {

template <int Bits, int N>
struct Pack;

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

template <class Half, int N>
struct VectorWiden {
  static constexpr int kLanes = N;
  static WAVECAST_FN Pack<32, N> run(Pack<16, N> x) {
    return bit_cast<Pack<32, N>>(
        __builtin_convertvector(bit_cast<Vector<Half, N>>(x), Vector<float, N>));
  }
};

}  // namespace wavecast

#endif
