// Conversion of one code between any two formats: the exact value, rounded once.
#ifndef WAVECAST_CONVERT_H
#define WAVECAST_CONVERT_H

#include "wavecast/encode.h"
#include "wavecast/encode_fpu.h"

namespace wavecast {

// Both paths give the same bits, apart from a NaN's sign and payload.
enum class Path : u8 {
  portable,  // integer arithmetic only
  native,    // the FPU and the target's instructions, wherever they give the same result
};

template <Dtype From, Dtype To, bool Saturate>
WAVECAST_FN Code<To> integer_to_integer(Code<From> code) {
  using F = Traits<From>;
  using T = Traits<To>;
  auto value = integer_value<From>(code);
  using Value = decltype(value);
  if constexpr (To == Dtype::boolean) {
    return value != 0;
  } else {
    if constexpr (Saturate && F::kMax > T::kMax) {
      value = lesser(value, static_cast<Value>(T::kMax));
    }
    if constexpr (Saturate && F::kSignMask > T::kSignMask) {
      value = greater(value, -static_cast<Value>(T::kSignMask));
    }
    return static_cast<Code<To>>(value) & kLowMask<T::kBits>;
  }
}

// Rounds a 64-bit integer to f32 or f64. The result can neither overflow nor be subnormal.
template <Dtype From, Dtype Wide, Round R>
WAVECAST_FN Code<Wide> long_to_float(u64 code, u32 random) {
  using W = Traits<Wide>;
  const bool negative = (code & Traits<From>::kSignMask) != 0;
  const u64 magnitude = negative ? 0 - code : code;
  const u32 zeros = leading_zeros(magnitude | 1);
  const u64 fraction = (magnitude << zeros) & kLowMask<63>;
  const auto mantissa = static_cast<Code<Wide>>(
      shift_and_round<R>(fraction, 63 - W::kMantissaBits, negative, random));
  const Code<Wide> bits = (Code<Wide>{W::kBias + 63 - zeros} << W::kMantissaBits) + mantissa;
  return magnitude == 0 ? 0 : bits | (negative ? W::kSignMask : 0);
}

// Whether a C++ cast does this conversion, in one instruction on every target.
template <Dtype From, Dtype To, Round R, bool Saturate>
constexpr bool kIsPlainCast =
    (From == Dtype::f32 && To == Dtype::f64 && !Saturate) ||
    (To == Dtype::f32 && R == Round::nearest_even &&
     (From == Dtype::i32 || From == Dtype::u32 || (From == Dtype::f64 && !Saturate)));

template <Dtype From, Dtype To>
WAVECAST_FN Code<To> plain_cast(Code<From> code) {
  if constexpr (Traits<From>::kIsFloat) {
    return bit_cast<Code<To>>(static_cast<Float<To>>(bit_cast<Float<From>>(code)));
  } else {
    return bit_cast<Code<To>>(static_cast<Float<To>>(integer_value<From>(code)));
  }
}

// `code` has no bits above From's own. Only stochastic rounding reads `random`.
template <Dtype From, Dtype To, Round R, bool Saturate, Path P = Path::portable>
WAVECAST_FN Code<To> convert_code(Code<From> code, u32 random = 0) {
  using F = Traits<From>;
  constexpr Dtype kWide = To == Dtype::f64 ? To : kCarrier<From>;
  if constexpr (!F::kIsFloat && !Traits<To>::kIsFloat) {
    return integer_to_integer<From, To, Saturate>(code);
  } else if constexpr (!F::kIsFloat && F::kBits == 64) {
    if constexpr (To == Dtype::f32 || To == Dtype::f64) {
      return long_to_float<From, To, R>(code, random);
    } else {
      // Going through f64 does not round twice. An f64 has over 32 bits more than any remaining
      // format. Rounded to odd, it keeps a sticky bit for the second rounding. Truncated, it keeps
      // the 32 fraction bits that stochastic rounding reads.
      constexpr Round kFirst = R == Round::stochastic ? Round::toward_zero : Round::odd;
      return encode<kWide, To, R, Saturate>(long_to_float<From, kWide, kFirst>(code, 0), random);
    }
  } else if constexpr (P == Path::native && kIsPlainCast<From, To, R, Saturate>) {
    return plain_cast<From, To>(code);
  } else if constexpr (To == kWide && !Saturate) {
    return decode<From, To>(code);
  } else if constexpr (P == Path::native && kWide == Dtype::f32 && kFpuEncodes<To, R, Saturate>) {
    return fpu_encode<To, R, Saturate>(decode<From>(code));
  } else {
    return encode<kWide, To, R, Saturate>(decode<From, kWide>(code), random);
  }
}

}  // namespace wavecast

#endif
