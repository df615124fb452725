// The three kinds of function that evaluate.h rounds. All operands are values of f32.
#ifndef WAVECAST_MATH_FUNCTION_H
#define WAVECAST_MATH_FUNCTION_H

#include "wavecast/math/sum.h"

namespace wavecast::math {

enum class Kind : u8 { exact, arithmetic, approximate };

// `at(Real...)` is the exact result.
struct Exact {
  static constexpr Kind kKind = Kind::exact;
};

// `at(float...)` is the nearest f32. `odd<R>(Real...)` is the result rounded to odd, with the sign
// that mode R gives a zero; in f32 it needs operands within 2^50 of 1, or zero.
struct Arithmetic {
  static constexpr Kind kKind = Kind::arithmetic;
  // Whether it adds to a product. Such a result cannot be rounded twice, and in `odd` a Real has to
  // hold the product.
  static constexpr bool kIsFused = false;
};

// `at(float)` is less than kUlps from the exact result, for an operand that it `reaches`.
// `at(double)` has about 50 good bits, and is a value of f32 only where the result is.
struct Approximate {
  static constexpr Kind kKind = Kind::approximate;
  static constexpr u32 kUlps = 1;
  static WAVECAST_FN bool reaches(float /*x*/) { return true; }
};

// What is used for results of fewer bits than f32. A function may name a cheaper form of itself.
template <class Function>
struct Rough : Function {};

}  // namespace wavecast::math

#endif
