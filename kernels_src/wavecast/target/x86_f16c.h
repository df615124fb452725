// x86-64-v3 and later: F16C converts 8 or 16 f16 at a time, in four rounding modes.
#ifndef WAVECAST_TARGET_X86_F16C_H
#define WAVECAST_TARGET_X86_F16C_H

#include "wavecast/decode.h"
#include "wavecast/native.h"
#include "wavecast/target/cpu.h"
#include "wavecast/target/vector.h"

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

// Scaled by a power of two, a small format's subnormals line up with f16's, and its code becomes
// the top of an f16's. So F16C does the hard part, and the rest runs in 16-bit lanes.
template <Dtype D>
struct ThroughF16 {
  using T = Traits<D>;
  using Halves = Vector<short, 32>;
  static constexpr int kLanes = 32;
  static constexpr int kShift = 10 - T::kMantissaBits;
  static constexpr int kSignShift = 16 - T::kBits;
  static constexpr int kScale = 15 - T::kBias;
};

template <Dtype To>
struct NarrowThroughF16 : ThroughF16<To> {
  using Base = ThroughF16<To>;
  using T = Traits<To>;
  using Halves = typename Base::Halves;
  static constexpr Overflow kOverflow = Overflow::saturates;

  static WAVECAST_FN Pack<T::kBits, 32> run(const Pack<32, 32>& x) {
    Pack<16, 32> narrowed;
#pragma unroll
    for (int first = 0; first < 32; first += kF16cLanes) {
      // Rounded to odd two bits below To's last place, a value keeps all that the final rounding
      // looks at, and unless it is far too small to matter it fits an f16 exactly.
      constexpr u32 kBelow = kLowMask<21 - T::kMantissaBits>;
      const auto bits = bit_cast<Vector<u32, kF16cLanes>>(x.template slice<kF16cLanes>(first));
      const auto odd =
          bit_cast<Vector<float, kF16cLanes>>((bits | ((bits & kBelow) + kBelow)) & ~kBelow);
      const auto scaled = odd * bit_cast<float>(kPowerOfTwo<Dtype::f32, -Base::kScale>);
      narrowed.insert(first, F16cNarrow<0>::run(bit_cast<Pack<32, kF16cLanes>>(scaled)));
    }
    constexpr short kLargest = T::kMax << Base::kShift;
    constexpr short kUnderHalf = kLowMask<Base::kShift - 1>;
    constexpr short kSign = T::kSignMask;
    const auto half = bit_cast<Halves>(narrowed);
    const Halves magnitude = half & 0x7FFF;
    const Halves is_nan = magnitude > 0x7C00;
    const Halves clamped = __builtin_elementwise_min(magnitude, Halves{} + kLargest);
    Halves code = (clamped + kUnderHalf + ((clamped >> Base::kShift) & 1)) >> Base::kShift;
    Halves sign = (half >> Base::kSignShift) & kSign;
    if constexpr (T::kEncoding == Encoding::fnuz) sign &= code != 0;
    // NaN was clamped to the largest code.
    if constexpr (T::kHasNan) code += is_nan & static_cast<short>(T::kNan - T::kMax);
    return bit_cast<Pack<T::kBits, 32>>(__builtin_convertvector(code | sign, Vector<u8, 32>));
  }
};

template <Dtype From>
struct WidenThroughF16 : ThroughF16<From> {
  using Base = ThroughF16<From>;
  using T = Traits<From>;
  using Halves = typename Base::Halves;

  static WAVECAST_FN Pack<32, 32> run(const Pack<T::kBits, 32>& x) {
    const auto code = __builtin_convertvector(bit_cast<Vector<u8, 32>>(x), Halves);
    const Halves magnitude = code & static_cast<short>(T::kMagnitudeMask);
    Halves half = (magnitude << Base::kShift) | ((code ^ magnitude) << Base::kSignShift);
    if constexpr (T::kHasNan && !T::kHasInf) {
      half |= ((T::kEncoding == Encoding::fnuz ? code : magnitude) == static_cast<short>(T::kNan)) &
              0x7E00;
    }
    const auto widened =
        __builtin_convertvector(bit_cast<Vector<_Float16, 32>>(half), Vector<float, 32>);
    return bit_cast<Pack<32, 32>>(widened * bit_cast<float>(kPowerOfTwo<Dtype::f32, Base::kScale>));
  }
};

// e5m2fnuz is missing, since f16 has no room for its top exponent.
#define WAVECAST_THROUGH_F16(format)                                                      \
  template <>                                                                             \
  struct Narrow<Dtype::format, Round::nearest_even> : NarrowThroughF16<Dtype::format> {}; \
  template <>                                                                             \
  struct Widen<Dtype::format> : WidenThroughF16<Dtype::format> {}

WAVECAST_THROUGH_F16(e5m2);
WAVECAST_THROUGH_F16(e4m3fn);
WAVECAST_THROUGH_F16(e4m3fnuz);
WAVECAST_THROUGH_F16(e2m3);
WAVECAST_THROUGH_F16(e3m2);
WAVECAST_THROUGH_F16(e2m1);
#undef WAVECAST_THROUGH_F16

}  // namespace wavecast

#endif
