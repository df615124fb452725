// Rounding the bits of an f32 or f64 to any format, in integer arithmetic: the portable path.
#ifndef WAVECAST_ENCODE_H
#define WAVECAST_ENCODE_H

#include "wavecast/decode.h"
#include "wavecast/round.h"

namespace wavecast {

// Adds the source's sign to a magnitude code. A NaN source gives To's NaN, or -0 if To has none.
template <Dtype Wide, Dtype To>
WAVECAST_FN Code<To> join_sign(Code<Wide> source, Code<To> magnitude) {
  using T = Traits<To>;
  using W = Traits<Wide>;
  const bool is_nan = (source & W::kMagnitudeMask) > W::kInf;
  const auto sign =
      static_cast<Code<To>>(source >> (W::kMagnitudeBits - T::kMagnitudeBits)) & T::kSignMask;
  if constexpr (T::kEncoding == Encoding::fnuz) {
    return is_nan ? T::kNan : magnitude | (magnitude == 0 ? 0 : sign);
  } else if constexpr (T::kHasNan) {
    return ((is_nan ? T::kNan : magnitude) | sign) << T::kPaddingBits;
  } else {
    return is_nan ? T::kSignMask : magnitude | sign;
  }
}

// Handles overflow, NaN and the sign. `rounded` is the magnitude, rounded as if To's exponent had
// no upper bound. The code after kMax is Inf or NaN in every format that has either, so saturating
// is a minimum with kMax, and overflowing is a minimum with kMax + 1.
template <Dtype Wide, Dtype To, Round R, bool Saturate>
WAVECAST_FN Code<To> finish_float(Code<Wide> source, Code<Wide> rounded) {
  using T = Traits<To>;
  using W = Traits<Wide>;
  const bool is_finite = (source & W::kMagnitudeMask) < W::kInf;
  const bool clamps =
      Saturate || !T::kHasNan || (stops_at_max<R>(source > W::kMagnitudeMask) && is_finite);
  return join_sign<Wide, To>(source,
                             static_cast<Code<To>>(lesser<Code<Wide>>(rounded, T::kMax + !clamps)));
}

// To has no more exponent or mantissa bits than Wide.
template <Dtype Wide, Dtype To, Round R, bool Saturate>
WAVECAST_FN Code<To> encode_float(Code<Wide> source, u32 random) {
  using W = Traits<Wide>;
  using Bits = Code<Wide>;
  constexpr u32 kDiscarded = W::kMantissaBits - Traits<To>::kMantissaBits;
  constexpr u32 kFirstNormal = W::kBias - Traits<To>::kBias + 1;
  const Bits magnitude = source & W::kMagnitudeMask;
  if constexpr (kDiscarded == 0) {
    return finish_float<Wide, To, R, Saturate>(source, magnitude);
  } else {
    // If the result is normal in To, the subtraction rebiases the exponent field, and a mantissa
    // that rounds up carries into the exponent. If the result is subnormal, the subtraction leaves
    // the significand with its leading one, and the shift grows by one for each binade below To's
    // smallest normal number.
    const u32 exponent =
        lesser(greater(static_cast<u32>(magnitude >> W::kMantissaBits), 1U), kFirstNormal);
    const Bits rebiased = magnitude - (Bits{exponent - 1} << W::kMantissaBits);
    const Bits rounded = shift_and_round<R>(rebiased, kDiscarded + kFirstNormal - exponent,
                                            source > W::kMagnitudeMask, random);
    return finish_float<Wide, To, R, Saturate>(source, rounded);
  }
}

template <Dtype Wide, Dtype To, Round R, bool Saturate>
WAVECAST_FN Code<To> encode_exponent(Code<Wide> source, u32 random) {
  using T = Traits<To>;
  using W = Traits<Wide>;
  const Code<Wide> magnitude = source & W::kMagnitudeMask;
  // `scaled` has an exponent field of code + kOffset. kOffset is even, so that Round::odd sees the
  // code's own parity.
  constexpr i32 kOffset = Wide == Dtype::f32 ? 32 : W::kBias - T::kBias;
  Code<Wide> scaled = magnitude;
  if constexpr (Wide == Dtype::f32) {
    // e8m0 reaches into f32's subnormals. A subnormal's bits, read as an integer, are 2^149 times
    // its value, so converting that integer to float normalises it.
    const u32 normalised =
        bit_cast<u32>(static_cast<float>(static_cast<i32>(magnitude & W::kMantissaMask)));
    scaled = magnitude <= W::kMantissaMask ? normalised - ((149U - kOffset) << 23)
                                           : magnitude + (u32{kOffset} << 23);
  }
  // e8m0 has no mantissa bit to make even, so both nearest modes send ties up.
  constexpr Round kMode = R == Round::nearest_even ? Round::nearest_away : R;
  const i32 code =
      static_cast<i32>(shift_and_round<kMode>(scaled, W::kMantissaBits, false, random)) - kOffset;

  const bool clamps = Saturate || (stops_at_max<R>(false) && magnitude < W::kInf);
  constexpr u32 kUnderflow = Saturate ? 0 : T::kNan;
  const u32 positive = code < 0 ? kUnderflow : lesser(static_cast<u32>(code), T::kMax + !clamps);
  // Read as unsigned, everything above +Inf is NaN or negative.
  return magnitude == 0 ? kUnderflow : source > W::kInf ? T::kNan : positive;
}

template <Dtype Wide, Dtype To, Round R, bool Saturate>
WAVECAST_FN Code<To> encode_integer(Code<Wide> source, u32 random) {
  using T = Traits<To>;
  using W = Traits<Wide>;
  using Result = If<T::kBits == 64, u64, Code<Wide>>;
  constexpr u32 kResultBits = sizeof(Result) * 8;
  constexpr u32 kUnitExponent = W::kBias + W::kMantissaBits;  // the field at which an ulp is 1
  const bool negative = source > W::kMagnitudeMask;
  const Code<Wide> magnitude = source & W::kMagnitudeMask;
  const u32 exponent = greater(static_cast<u32>(magnitude >> W::kMantissaBits), 1U);
  const Code<Wide> significand = magnitude - (Code<Wide>{exponent - 1} << W::kMantissaBits);

  // Inf and NaN shift every bit out of the result, so without saturation they give 0.
  const u32 left = exponent - kUnitExponent;
  const Result whole = left < kResultBits ? Result{significand} << (left % kResultBits) : 0;
  const u32 right = kUnitExponent - lesser(exponent, kUnitExponent - 1);
  Result value =
      exponent >= kUnitExponent ? whole : shift_and_round<R>(significand, right, negative, random);
  if constexpr (Saturate) {
    const Result limit = negative ? T::kSignMask : T::kMax;
    value = exponent >= W::kBias + kResultBits ? limit : lesser(value, limit);
    value = magnitude > W::kInf ? 0 : value;
  }
  return static_cast<Code<To>>(negative ? 0 - value : value) & kLowMask<T::kBits>;
}

template <Dtype Wide, Dtype To, Round R, bool Saturate>
WAVECAST_FN Code<To> encode(Code<Wide> source, u32 random) {
  constexpr Encoding kEncoding = Traits<To>::kEncoding;
  if constexpr (kEncoding == Encoding::boolean) {
    return (source & Traits<Wide>::kMagnitudeMask) != 0;
  } else if constexpr (kEncoding == Encoding::exponent) {
    return encode_exponent<Wide, To, R, Saturate>(source, random);
  } else if constexpr (Traits<To>::kIsFloat) {
    return encode_float<Wide, To, R, Saturate>(source, random);
  } else {
    return encode_integer<Wide, To, R, Saturate>(source, random);
  }
}

}  // namespace wavecast

#endif
