// Division of many numbers by one divisor of any size, in a third of the instructions of a GPU's
// own.
#ifndef WAVECAST_MATH_DIVIDER_H
#define WAVECAST_MATH_DIVIDER_H

#include "wavecast/math/sum.h"
#include "wavecast/native.h"

namespace wavecast::math {

// The result is the correctly rounded x / divisor if its magnitude is from 2^-70 to 2^100, or if an
// operand is zero, infinite or NaN. Otherwise it has the right sign, and lies outside that range on
// the same side as the true quotient.
class Divider {
 public:
  // Both operands are scaled by power_, a signed power of two that brings the divisor near 1.
  // Inverting the bits of the divisor's exponent field gives such a power. For a divisor of 0 or
  // Inf it gives Inf or 0, which is the whole reciprocal.
  WAVECAST_FN explicit Divider(float divisor) {
    const u32 inverted = ~bits_of(divisor) & RealTraits<float>::kInf;
    const bool is_extreme = divisor == 0 || is_infinite(divisor);
    const u32 power = is_extreme ? inverted : lesser(inverted, 0x7F000000U);
    power_ = bit_cast<float>(power | sign_of(divisor));
    divisor_ = is_extreme ? 1 : divisor * power_;
    reciprocal_ = 1 / divisor_;
  }

  // With a correctly rounded reciprocal, one correction by the remainder gives the correctly
  // rounded quotient. The clamp only replaces the NaN remainder of an infinite guess.
  template <int N>
  WAVECAST_FN Pack<32, N> operator()(const Pack<32, N>& x) const {
    float guesses[N];
    Pack<32, N> remainders{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const float dividend = bit_cast<float>(x.get(i)) * power_;
      guesses[i] = dividend * reciprocal_;
      remainders.set(i, bits_of(multiply_add(guesses[i], divisor_, -dividend)));
    });
    remainders = opaque(remainders);
    Pack<32, N> quotients{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const float remainder = clamp_magnitude(bit_cast<float>(remainders.get(i)), 0x1p110F);
      quotients.set(i, bits_of(multiply_add(-remainder, reciprocal_, guesses[i])));
    });
    return opaque(quotients);
  }

 private:
  float power_ = 1;
  float divisor_ = 1;
  float reciprocal_ = 1;
};

}  // namespace wavecast::math

#endif
