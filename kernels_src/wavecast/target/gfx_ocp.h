// AMD's fp8 instructions on chips where they mean the OCP formats. This is the target header for
// gfx120x.
#ifndef WAVECAST_TARGET_GFX_OCP_H
#define WAVECAST_TARGET_GFX_OCP_H

#include "wavecast/target/gfx_fp8.h"

namespace wavecast {

template <>
struct Narrow<Dtype::e4m3fn, Round::nearest_even> : Fp8Narrow<Fp8::e4m3> {};
template <>
struct Narrow<Dtype::e5m2, Round::nearest_even> : Fp8Narrow<Fp8::e5m2> {};
template <>
struct Widen<Dtype::e4m3fn> : Fp8Widen<Fp8::e4m3> {};
template <>
struct Widen<Dtype::e5m2> : Fp8Widen<Fp8::e5m2> {};

}  // namespace wavecast

#endif
