// Double-word ("double-double") arithmetic. A Sum is the unevaluated sum high + low, in which `low`
// carries the error that rounding would drop.
#ifndef WAVECAST_MATH_SUM_H
#define WAVECAST_MATH_SUM_H

#include "wavecast/math/real.h"

namespace wavecast::math {

template <class Real>
struct Sum {
  Real high;
  Real low;

  WAVECAST_FN Sum(Real high, Real low) : high(high), low(low) {}
  // With a trivial copy constructor, x86-64 would pass two floats as one vector, which stops the
  // vectoriser.
  // NOLINTNEXTLINE(modernize-use-equals-default)
  WAVECAST_FN Sum(const Sum& other) : high(other.high), low(other.low) {}
  Sum& operator=(const Sum&) = default;
};

// a + b exactly (Knuth's TwoSum). The host may be in any rounding mode, and there only the low
// part's sign is sure to be right, which is all that to_odd needs.
template <class Real>
WAVECAST_FN Sum<Real> two_sum(Real a, Real b) {
  const Real sum = pinned(a + b);
  if constexpr (kOnHost) {
    const bool a_is_larger = magnitude_of(a) > magnitude_of(b);
    return {sum, pinned((a_is_larger ? b : a) - pinned(sum - (a_is_larger ? a : b)))};
  } else {
    const Real from_b = sum - a;
    return {sum, (a - (sum - from_b)) + (b - from_b)};
  }
}

// large + small (Dekker's Fast2Sum). Exact if `large` is zero, or its exponent is at least
// `small`'s.
template <class Real>
WAVECAST_FN Sum<Real> ordered_sum(Real large, Real small) {
  const Real sum = large + small;
  return {sum, small - (sum - large)};
}

// high + low, rounded to odd. `high` must be one of that sum's two neighbours, and only the sign of
// `low` counts. Rounding the result to a format with at least two bits fewer gives what rounding
// the exact sum would (Boldo and Melquiond, 2008).
template <class Real>
WAVECAST_FN Real to_odd(Sum<Real> x) {
  const Bits<Real> toward_zero = bits_of(x.high) - (sign_of(x.high) != sign_of(x.low));
  return !is_nan(x.low) && x.low != 0 ? bit_cast<Real>(toward_zero | 1) : x.high;
}

WAVECAST_FN double widen(float x) { return static_cast<double>(x); }

// a * b + c. In f32 it is rounded once on every target: with no FMA instruction, the product is
// exact in f64, and the sum is rounded to odd. In f64, which has bits to spare, it is never fused.
template <class Real>
WAVECAST_FN Real multiply_add(Real a, Real b, Real c) {
  if constexpr (kIsDouble<Real>) {
    return a * b + c;
  } else if constexpr (Fused<Real>::kExists) {
    return Fused<Real>::run(a, b, c);
  } else {
    return static_cast<float>(to_odd(two_sum(widen(a) * widen(b), widen(c))));
  }
}

// a * b exactly (TwoProduct), unless it overflows or underflows.
template <class Real>
WAVECAST_FN Sum<Real> two_product(Real a, Real b) {
  const Real product = a * b;
  if constexpr (Fused<Real>::kExists) {
    return {product, Fused<Real>::run(a, b, -product)};
  } else if constexpr (!kIsDouble<Real>) {
    return {product, static_cast<float>(widen(a) * widen(b) - widen(product))};
  } else {
    // Veltkamp's split gives halves of 26 bits, whose products are exact (Dekker).
    const auto top = [](Real x) WAVECAST_INLINE { return x * 0x8000001 - (x * 0x8000001 - x); };
    const Sum<Real> x{top(a), a - top(a)};
    const Sum<Real> y{top(b), b - top(b)};
    return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
  }
}

// c - a * b, where a * b is within a few ulps of c.
template <class Real>
WAVECAST_FN Real remainder_of(Real c, Real a, Real b) {
  if constexpr (kIsDouble<Real>) {
    const Sum<Real> product = two_product(a, b);
    return (c - product.high) - product.low;
  } else {
    return multiply_add(-a, b, c);
  }
}

template <class Real>
WAVECAST_FN Sum<Real> times(Sum<Real> a, Real b) {
  const Sum<Real> product = two_product(a.high, b);
  return {product.high, multiply_add(a.low, b, product.low)};
}

template <class Real>
WAVECAST_FN Sum<Real> times(Sum<Real> a, Sum<Real> b) {
  const Sum<Real> product = times(a, b.high);
  return {product.high, multiply_add(a.high, b.low, product.low)};
}

// a / b
template <class Real>
WAVECAST_FN Sum<Real> over(Sum<Real> a, Sum<Real> b) {
  const Real inverse = 1 / b.high;
  const Real quotient = a.high * inverse;
  const Real rest = remainder_of(a.high, quotient, b.high) + multiply_add(-quotient, b.low, a.low);
  return {quotient, rest * inverse};
}

// large + small, under ordered_sum's condition on `large` and small.high.
template <class Real>
WAVECAST_FN Sum<Real> plus(Real large, Sum<Real> small) {
  const Sum<Real> sum = ordered_sum(large, small.high);
  return {sum.high, sum.low + small.low};
}

template <class Real>
WAVECAST_FN Sum<Real> negated(Sum<Real> x) {
  return {-x.high, -x.low};
}

template <class Real>
WAVECAST_FN Sum<Real> pick(bool first, Sum<Real> a, Sum<Real> b) {
  return {first ? a.high : b.high, first ? a.low : b.low};
}

// Rounds a Sum to a function's result. An f32 is rounded to nearest. An f64 will be rounded again,
// so it is rounded to odd. That keeps sin(x) under a tiny x, and tanh(x) under 1, for the directed
// modes.
template <class Real>
WAVECAST_FN Real join(Sum<Real> x) {
  if constexpr (kIsDouble<Real>) {
    return to_odd(ordered_sum(x.high, x.low));
  } else {
    return x.high + x.low;
  }
}

template <class Real>
WAVECAST_FN Sum<Real> choose_sum([[maybe_unused]] Sum<float> narrow,
                                 [[maybe_unused]] Sum<double> wide) {
  if constexpr (kIsDouble<Real>) {
    return wide;
  } else {
    return narrow;
  }
}

// A polynomial in x, by Horner's rule. The coefficients start with the constant term.
template <class Real, class... Rest>
WAVECAST_FN Real horner([[maybe_unused]] Real x, Real first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return multiply_add(horner(x, rest...), x, first);
  }
}

// As `horner`, but the leading coefficients may be Sums, and their steps have twice the precision.
template <class First, class... Rest>
WAVECAST_FN Sum<float> sum_horner(Sum<float> x, First first, Rest... rest) {
  if constexpr (kIsSame<First, float>) {
    return {horner(x.high, first, rest...), 0};
  } else {
    const Sum<float> product = times(sum_horner(x, rest...), x);
    const Sum<float> sum = two_sum(first.high, product.high);
    return {sum.high, sum.low + (product.low + first.low)};
  }
}

}  // namespace wavecast::math

#endif
