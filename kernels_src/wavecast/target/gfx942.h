// gfx942, whose fp8 instructions mean the fnuz formats.
#ifndef WAVECAST_TARGET_GFX942_H
#define WAVECAST_TARGET_GFX942_H

#include "wavecast/target/gfx_fp8.h"

namespace wavecast {

template <>
struct Narrow<Dtype::e4m3fnuz, Round::nearest_even> : Fp8Narrow<Fp8::e4m3> {};
template <>
struct Narrow<Dtype::e5m2fnuz, Round::nearest_even> : Fp8Narrow<Fp8::e5m2> {};
template <>
struct Widen<Dtype::e4m3fnuz> : Fp8Widen<Fp8::e4m3> {};
template <>
struct Widen<Dtype::e5m2fnuz> : Fp8Widen<Fp8::e5m2> {};

}  // namespace wavecast

#endif
