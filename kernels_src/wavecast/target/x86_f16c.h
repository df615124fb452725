// x86-64-v3 and later: F16C converts 8 or 16 f16 at a time, in four rounding modes.
#ifndef WAVECAST_TARGET_X86_F16C_H
#define WAVECAST_TARGET_X86_F16C_H

#include "wavecast/decode.h"
#include "wavecast/native.h"
#include "wavecast/target/cpu.h"
#include "wavecast/target/vector.h"
#include "wavecast/target/x86_small_floats.h"

namespace wavecast {

#ifdef __AVX512F__
constexpr int kF16cLanes = 16;
#else
constexpr int kF16cLanes = 8;
#endif

template <int Mode>
struct F16cNarrow {
  static constexpr int kLanes = kF16cLanes;
  static constexpr Overflow kOverflow = Overflow::ieee;
  static WAVECAST_FN Pack<16, kLanes> run(Pack<32, kLanes> x) {
    const auto floats = bit_cast<Vector<float, kLanes>>(x);
#ifdef __AVX512F__
    return bit_cast<Pack<16, kLanes>>(
        __builtin_ia32_vcvtps2ph512_mask(floats, Mode, Vector<short, kLanes>{}, 0xFFFF));
#else
    return bit_cast<Pack<16, kLanes>>(__builtin_ia32_vcvtps2ph256(floats, Mode));
#endif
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
struct Widen<Dtype::f16> : VectorWiden<_Float16, kF16cLanes> {};

// Widens a small float by way of f16. With the mantissas aligned, a code's bits are the f16 of its
// value times 2^-kScale, subnormals included. So F16C normalises the subnormals, one exact
// multiplication undoes the scale, and the rest runs in 16-bit lanes.
template <Dtype From>
struct WidenThroughF16 {
  using T = Traits<From>;
  using Halves = Vector<short, 32>;
  static constexpr int kLanes = 32;
  static constexpr int kShift = 10 - T::kMantissaBits;
  static constexpr int kSignShift = 16 - T::kBits;
  static constexpr int kScale = 15 - T::kBias;

  static WAVECAST_FN Pack<32, 32> run(const Pack<T::kBits, 32>& x) {
    const auto code = __builtin_convertvector(bit_cast<Vector<u8, 32>>(x), Halves);
    const Halves magnitude = code & static_cast<short>(T::kMagnitudeMask);
    Halves half = (magnitude << kShift) | ((code ^ magnitude) << kSignShift);
    if constexpr (T::kHasNan && !T::kHasInf) {
      half |= ((T::kEncoding == Encoding::fnuz ? code : magnitude) == static_cast<short>(T::kNan)) &
              0x7E00;
    }
    const auto widened =
        __builtin_convertvector(bit_cast<Vector<_Float16, 32>>(half), Vector<float, 32>);
    return bit_cast<Pack<32, 32>>(widened * bit_cast<float>(kPowerOfTwo<Dtype::f32, kScale>));
  }
};

template <Dtype To>
struct NarrowToSmallFloat {
  static constexpr int kLanes = 32;
  static constexpr Overflow kOverflow = Overflow::saturates;
  static WAVECAST_FN Pack<Traits<To>::kBits, 32> run(const Pack<32, 32>& x) {
    return bit_cast<Pack<Traits<To>::kBits, 32>>(x86::narrow_f32<To>(bit_cast<Vector<u32, 32>>(x)));
  }
};

// e5m2fnuz is left out, since its top exponent would read as f16's Inf and NaN.
#define WAVECAST_SMALL_FLOAT(format)                                                        \
  template <>                                                                               \
  struct Narrow<Dtype::format, Round::nearest_even> : NarrowToSmallFloat<Dtype::format> {}; \
  template <>                                                                               \
  struct Widen<Dtype::format> : WidenThroughF16<Dtype::format> {}

WAVECAST_SMALL_FLOAT(e5m2);
WAVECAST_SMALL_FLOAT(e4m3fn);
WAVECAST_SMALL_FLOAT(e4m3fnuz);
WAVECAST_SMALL_FLOAT(e2m3);
WAVECAST_SMALL_FLOAT(e3m2);
WAVECAST_SMALL_FLOAT(e2m1);
#undef WAVECAST_SMALL_FLOAT

}  // namespace wavecast

#endif
