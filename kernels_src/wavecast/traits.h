// The facts about a floating-point format, for kernel authors and host code.
#ifndef WAVECAST_TRAITS_H
#define WAVECAST_TRAITS_H

#include "wavecast/number.h"

namespace wavecast {

// Masks and codes are as they lie in memory. The code of a value that the format lacks is 0.
template <class T>
class FormatTraits {
  using Base = TraitsOf<T>;
  static_assert(Base::kIsFloat, "FormatTraits describes floating-point formats");
  static constexpr int kPadding = Base::kPaddingBits;

 public:
  static constexpr Dtype kDtype = kDtypeOf<T>;
  static constexpr int kBits = Base::kBits;
  using Storage = wavecast::Storage<kBits>;

  static constexpr bool kHasInf = Base::kHasInf;
  static constexpr bool kHasNan = Base::kHasNan;
  static constexpr bool kHasSign = Base::kHasSign;
  static constexpr bool kHasZero = Base::kEncoding != Encoding::exponent;
  static constexpr bool kHasNegativeZero = kHasZero && Base::kEncoding != Encoding::fnuz;
  static constexpr bool kHasSubnormals = kHasZero;

  static constexpr int kExponentBits = Base::kExponentBits;
  static constexpr int kMantissaBits = Base::kMantissaBits;
  static constexpr int kBias = Base::kBias;
  // The exponent range of the normal numbers.
  static constexpr int kMinBiasedExponent = kHasSubnormals ? 1 : 0;
  static constexpr int kMaxBiasedExponent = static_cast<int>(Base::kMax >> kMantissaBits);
  static constexpr int kMinExponent = kMinBiasedExponent - kBias;
  static constexpr int kMaxExponent = kMaxBiasedExponent - kBias;

  static constexpr Storage kSignMask = Base::kSignMask << kPadding;
  static constexpr Storage kExponentMask = Base::kInf << kPadding;
  static constexpr Storage kMantissaMask = Base::kMantissaMask << kPadding;

  static constexpr Storage kZero = 0;
  static constexpr Storage kNegativeZero = kHasNegativeZero ? kSignMask : 0;
  static constexpr Storage kOne = Storage{kBias} << (kMantissaBits + kPadding);
  static constexpr Storage kMax = Base::kMax << kPadding;
  static constexpr Storage kMinNormal = Storage{kMinBiasedExponent} << (kMantissaBits + kPadding);
  static constexpr Storage kLowest = kHasSign ? kSignMask | kMax : kMinNormal;
  static constexpr Storage kMaxSubnormal = kMantissaMask;
  static constexpr Storage kMinSubnormal = kHasSubnormals ? 1 << kPadding : 0;
  static constexpr Storage kInf = kHasInf ? kExponentMask : 0;
  static constexpr Storage kNan = kHasNan ? Base::kNan << kPadding : 0;
};

}  // namespace wavecast

#endif
