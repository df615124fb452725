// x86-64-v3 and later: F16C converts eight f16 at a time, in four rounding modes.
#ifndef WAVECAST_TARGET_X86_F16C_H
#define WAVECAST_TARGET_X86_F16C_H

#include "wavecast/native.h"
#include "wavecast/target/cpu.h"
#include "wavecast/target/vector.h"

namespace wavecast {

template <int Mode>
struct F16cNarrow {
  static constexpr int kLanes = 8;
  static constexpr Overflow kOverflow = Overflow::ieee;
  static WAVECAST_FN Pack<16, 8> run(Pack<32, 8> x) {
    return bit_cast<Pack<16, 8>>(__builtin_ia32_vcvtps2ph256(bit_cast<Vector<float, 8>>(x), Mode));
  }
};

template <>
struct Narrow<Dtype::f16, Round::nearest_even> : F16cNarrow<0> {};
template <>
struct Narrow<Dtype::f16, Round::down> : F16cNarrow<1> {};
template <>
struct Narrow<Dtype::f16, Round::up> : F16cNarrow<2> {};
template <>
struct Narrow<Dtype::f16, Round::toward_zero> : F16cNarrow<3> {};

template <>
struct Widen<Dtype::f16> : VectorWiden<_Float16, 8> {};

}  // namespace wavecast

#endif
