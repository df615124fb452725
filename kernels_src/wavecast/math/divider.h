// Dividing many numbers by one, in a third of the instructions of a GPU's own division.
#ifndef WAVECAST_MATH_DIVIDER_H
#define WAVECAST_MATH_DIVIDER_H

#include "wavecast/math/sum.h"
#include "wavecast/native.h"

namespace wavecast::math {

// A quotient from 2^-70 to 2^100 in magnitude is x / divisor to the bit, and so is what zeros,
// infinities and NaNs give. Any other has the right sign, and is as small or as large as that.
class Divider {
 public:
  // Both operands get multiplied by a signed power of two that brings the divisor near 1. The
  // opposite exponent field is one, and for 0 and Inf it is the whole reciprocal.
  WAVECAST_FN explicit Divider(float divisor) {
    const u32 opposite = ~bits_of(divisor) & RealTraits<float>::kInf;
    const bool is_extreme = divisor == 0 || is_infinite(divisor);
    const u32 power = is_extreme ? opposite : lesser(opposite, 0x7F000000U);
    power_ = bit_cast<float>(power | sign_of(divisor));
    divisor_ = is_extreme ? 1 : divisor * power_;
    reciprocal_ = 1 / divisor_;
  }

  // With a correctly rounded reciprocal, one correction by the remainder rounds correctly too. The
  // clamp changes only the remainder of an infinite guess, which would make that a NaN.
  template <int N>
  WAVECAST_FN Pack<32, N> operator()(const Pack<32, N>& x) const {
    float guesses[N];
    Pack<32, N> excesses{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const float dividend = bit_cast<float>(x.get(i)) * power_;
      guesses[i] = dividend * reciprocal_;
      excesses.set(i, bits_of(multiply_add(guesses[i], divisor_, -dividend)));
    });
    excesses = opaque(excesses);
    Pack<32, N> quotients{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const float excess = clamp_magnitude(bit_cast<float>(excesses.get(i)), 0x1p110F);
      quotients.set(i, bits_of(multiply_add(-excess, reciprocal_, guesses[i])));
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
