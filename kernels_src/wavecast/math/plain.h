// Math on integers and f64, which is done in the operands' own type with no further rounding.
#ifndef WAVECAST_MATH_PLAIN_H
#define WAVECAST_MATH_PLAIN_H

#include "wavecast/convert_lanes.h"
#include "wavecast/math/arithmetic.h"
#include "wavecast/math/order.h"

namespace wavecast::math {

// Signed overflow is undefined, so whatever can overflow is done on unsigned words, which wrap.
template <class Function, class Value, class... Rest>
WAVECAST_FN auto wrapping(Value x, Rest... rest) {
  using Unsigned = If<sizeof(Value) == 8, u64, u32>;
  const auto bits = static_cast<Unsigned>(x);
  if constexpr (kIsSame<Function, Abs>) {
    return x > 0 || kIsSame<Value, Unsigned> ? bits : 0 - bits;
  } else if constexpr (kIsSame<Function, Div>) {
    const Value y = (rest, ...);
    if (!kIsSame<Value, Unsigned> && y == static_cast<Value>(-1)) return 0 - bits;
    return y == 0 ? Unsigned{0} : static_cast<Unsigned>(x / y);
  } else if constexpr (Function::kKind == Kind::arithmetic || kIsSame<Function, Neg>) {
    return Function::at(bits, static_cast<Unsigned>(rest)...);
  } else {
    return static_cast<Unsigned>(Function::at(x, rest...));
  }
}

}  // namespace wavecast::math

namespace wavecast {

// To is the same as From, or bool for a comparison.
template <class Function, Dtype From, Dtype To, int N, class... Packs>
WAVECAST_FN Pack<Traits<To>::kBits, N> evaluate_plainly(const Packs&... x) {
  Pack<Traits<To>::kBits, N> result{};
  for_lanes<N>([&](int i) WAVECAST_INLINE {
    if constexpr (From == Dtype::f64) {
      const double value = Function::at(bit_cast<double>(x.get(i))...);
      result.set(i, static_cast<Code<To>>(To == From ? bit_cast<u64>(value) : value != 0));
    } else {
      const auto code = math::wrapping<Function>(integer_value<From>(x.get(i))...);
      result.set(i, static_cast<Code<To>>(code) & kLowMask<Traits<To>::kBits>);
    }
  });
  return result;
}

}  // namespace wavecast

#endif
