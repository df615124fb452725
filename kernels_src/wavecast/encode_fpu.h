// Shorter forms of common conversions, which let the floating-point unit do the rounding. They need
// IEEE defaults (nearest even, subnormals kept), which hold inside every wavecast kernel.
#ifndef WAVECAST_ENCODE_FPU_H
#define WAVECAST_ENCODE_FPU_H

#include "wavecast/encode.h"

namespace wavecast {

template <Dtype To, Round R, bool Saturate>
constexpr bool kFpuEncodes =
    Traits<To>::kIsFloat ? R == Round::nearest_even &&
                               (Traits<To>::kExponentBits < 8 || (To == Dtype::bf16 && !Saturate))
                         : (R == Round::nearest_even || R == Round::toward_zero) && Saturate &&
                               Traits<To>::kBits <= 16 && To != Dtype::boolean;

template <Dtype To, bool Saturate>
WAVECAST_FN u32 fpu_encode_float(u32 source) {
  using T = Traits<To>;
  using W = Traits<Dtype::f32>;
  constexpr int kDiscarded = W::kMantissaBits - T::kMantissaBits;
  constexpr u32 kFirstNormal = kPowerOfTwo<Dtype::f32, 1 - T::kBias>;
  // kLimit is the value that rounds to the overflow code, so clamping to it handles overflow.
  constexpr u32 kLimit = kMaxIn<To, Dtype::f32> + (u32{!Saturate && T::kHasNan} << kDiscarded);
  const u32 magnitude = lesser(source & W::kMagnitudeMask, kLimit);
  // `large` is 2^kDiscarded times the input's binade, so its ulp is To's ulp. Adding it rounds to
  // nearest even at that place, and leaves To's significand in the sum's low bits. The
  // significand's leading one then adds 1 to the exponent field, which `code` allows for.
  const u32 exponent = greater(magnitude & W::kInf, kFirstNormal);
  const u32 large = exponent + (u32{kDiscarded} << W::kMantissaBits);
  const u32 sum = bit_cast<u32>(bit_cast<float>(magnitude) + bit_cast<float>(large));
  const u32 code = (sum + ((exponent - kFirstNormal) >> kDiscarded)) & kLowMask<T::kBits>;
  return join_sign<Dtype::f32, To>(source, code);
}

// Rounds to bf16, to nearest even, in the top half of the result. A carry out of the mantissa steps
// the exponent, up to Inf. Only a NaN could carry into the sign, so NaN is replaced.
WAVECAST_FN u32 round_to_top_half(u32 source) {
  const auto value = bit_cast<float>(source);
  const u32 rounded = source + 0x7FFF + ((source >> 16) & 1);
  return value != value ? Traits<Dtype::f32>::kNan : rounded;
}

template <Dtype To, Round R>
WAVECAST_FN u32 fpu_encode_integer(u32 source) {
  using T = Traits<To>;
  constexpr float kLowest = -static_cast<float>(T::kSignMask);
  constexpr auto kHighest = static_cast<float>(T::kMax);
  const bool is_nan = (source & Traits<Dtype::f32>::kMagnitudeMask) > Traits<Dtype::f32>::kInf;
  const float clamped = lesser(greater(bit_cast<float>(is_nan ? 0 : source), kLowest), kHighest);
  if constexpr (R == Round::toward_zero) {
    return static_cast<u32>(static_cast<i32>(clamped)) & kLowMask<T::kBits>;
  } else {
    // Near 1.5 * 2^23 an f32's ulp is 1, so the sum is rounded to an integer, whose two's
    // complement is in the low bits.
    return bit_cast<u32>(clamped + 12582912.0F) & kLowMask<T::kBits>;
  }
}

template <Dtype To, Round R, bool Saturate>
WAVECAST_FN u32 fpu_encode(u32 source) {
  if constexpr (To == Dtype::bf16) {
    return round_to_top_half(source) >> 16;
  } else if constexpr (Traits<To>::kIsFloat) {
    return fpu_encode_float<To, Saturate>(source);
  } else {
    return fpu_encode_integer<To, R>(source);
  }
}

}  // namespace wavecast

#endif
