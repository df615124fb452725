// Exact widening of a code to the bits of an f32 or f64. The only floating-point operations here
// are exact and have normal results, so rounding modes and flush-to-zero flags cannot matter.
#ifndef WAVECAST_DECODE_H
#define WAVECAST_DECODE_H

#include "wavecast/format.h"

namespace wavecast {

template <Dtype Wide, int Exponent>
constexpr Code<Wide> kPowerOfTwo =
    static_cast<Code<Wide>>(Traits<Wide>::kBias + Exponent) << Traits<Wide>::kMantissaBits;

// Added to D's magnitude, once that is shifted to Wide's mantissa width, this rebiases the
// exponent.
template <Dtype D, Dtype Wide>
constexpr Code<Wide> kRebias = kPowerOfTwo<Wide, -Traits<D>::kBias>;

// D's largest number, as the bits of a Wide.
template <Dtype D, Dtype Wide>
constexpr Code<Wide> kMaxIn =
    (Code<Wide>{Traits<D>::kMax} << (Traits<Wide>::kMantissaBits - Traits<D>::kMantissaBits)) +
    kRebias<D, Wide>;

// An integer's value, sign-extended if it has a sign.
template <Dtype From>
WAVECAST_FN auto integer_value(Code<From> code) {
  using F = Traits<From>;
  if constexpr (F::kEncoding == Encoding::boolean) {
    return static_cast<u32>(code != 0);
  } else if constexpr (F::kHasSign) {
    constexpr int kUnused = sizeof(code) * 8 - F::kBits;
    return static_cast<If<F::kBits == 64, i64, i32>>(code << kUnused) >> kUnused;
  } else {
    return code;
  }
}

template <Dtype From, Dtype Wide>
WAVECAST_FN Code<Wide> decode_exponent(u32 code) {
  using W = Traits<Wide>;
  const Code<Wide> normal = (Code<Wide>{code} << W::kMantissaBits) + kRebias<From, Wide>;
  // Code 0 is 2^-127, which in f32 is the subnormal with the top mantissa bit set.
  const Code<Wide> value = greater(normal, (W::kMantissaMask + 1) / 2);
  return code == Traits<From>::kNan ? W::kNan : value;
}

template <Dtype From, Dtype Wide>
WAVECAST_FN Code<Wide> decode_float(Code<From> code) {
  using F = Traits<From>;
  using W = Traits<Wide>;
  using Bits = Code<Wide>;
  const Code<From> magnitude = code & F::kMagnitudeMask;
  const Bits aligned = Bits{magnitude} << (W::kMantissaBits - F::kMantissaBits);
  // A subnormal is its mantissa, read as an integer, times the smallest subnormal.
  const auto unit = bit_cast<Float<Wide>>(kPowerOfTwo<Wide, 1 - F::kBias - F::kMantissaBits>);
  const auto subnormal =
      bit_cast<Bits>(static_cast<Float<Wide>>(static_cast<i32>(magnitude)) * unit);

  Bits bits = magnitude <= F::kMantissaMask ? subnormal : aligned + kRebias<From, Wide>;
  if constexpr (F::kHasInf) {
    bits = magnitude >= F::kInf ? aligned | W::kInf : bits;
  } else if constexpr (F::kHasNan) {
    bits = (F::kEncoding == Encoding::fnuz ? code : magnitude) == F::kNan ? W::kNan : bits;
  }
  return bits | (Bits{code & F::kSignMask} << (W::kMagnitudeBits - F::kMagnitudeBits));
}

// Wide must hold every value of From. A tf32 is read as the f32 that it is stored in.
template <Dtype From, Dtype Wide = kCarrier<From>>
WAVECAST_FN Code<Wide> decode(Code<From> code) {
  using F = Traits<From>;
  if constexpr (!F::kIsFloat) {
    // Narrower integers go through i32, since every target has an instruction for that conversion.
    const auto value = static_cast<If<From == Dtype::u32, u32, i32>>(integer_value<From>(code));
    return bit_cast<Code<Wide>>(static_cast<Float<Wide>>(value));
  } else if constexpr (F::kEncoding == Encoding::exponent) {
    return decode_exponent<From, Wide>(code);
  } else if constexpr (F::kExponentBits == Traits<Wide>::kExponentBits) {
    return code << (Traits<Wide>::kBits - F::kBits);
  } else {
    return decode_float<F::kPaddingBits == 0 ? From : Dtype::f32, Wide>(code);
  }
}

}  // namespace wavecast

#endif
