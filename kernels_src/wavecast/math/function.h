// The three kinds of function that evaluate.h rounds. A function is a struct of static members.
// Every operand is a value of f32, even when it is passed as a double.
#ifndef WAVECAST_MATH_FUNCTION_H
#define WAVECAST_MATH_FUNCTION_H

#include "wavecast/math/sum.h"

namespace wavecast::math {

enum class Kind : u8 { exact, arithmetic, approximate };

// `at(Real...)` is the exact result.
struct Exact {
  static constexpr Kind kKind = Kind::exact;
};

// `at(float...)` is the nearest f32. `odd<R>(Real...)` is the result rounded to odd, and an exact
// zero has the sign that mode R gives it. In f32, `odd` needs operands that are 0 or from 2^-50 to
// 2^50 in magnitude.
struct Arithmetic {
  static constexpr Kind kKind = Kind::arithmetic;
  // Whether the function adds to a product, as fma does. Rounding its nearest f32 again could be
  // wrong, and `odd` needs a Real that holds the product exactly.
  static constexpr bool kIsFused = false;
};

// `at(float)` is less than kUlps ulps from the exact result, for any operand for which `reaches` is
// true. `at(double)` has about 50 good bits, and equals an f32 only if the exact result does.
struct Approximate {
  static constexpr Kind kKind = Kind::approximate;
  static constexpr u32 kUlps = 1;
  static WAVECAST_FN bool reaches(float /*x*/) { return true; }
};

// The form of a function that is used for results narrower than f32. A specialisation may be
// cheaper, with a larger kUlps.
template <class Function>
struct Rough : Function {};

}  // namespace wavecast::math

#endif
