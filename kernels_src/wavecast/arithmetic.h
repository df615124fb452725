// Arithmetic and comparison of numbers, pairs and Vecs. For kernels and for host code.
#ifndef WAVECAST_ARITHMETIC_H
#define WAVECAST_ARITHMETIC_H

#include "wavecast/evaluate.h"
#include "wavecast/math/arithmetic.h"
#include "wavecast/math/order.h"
#include "wavecast/packs.h"

namespace wavecast {

// Whether V is a float of up to 32 bits, which evaluate.h takes. The others use C++'s own
// arithmetic.
template <class V>
constexpr bool kIsNarrow = TraitsOf<V>::kIsFloat && TraitsOf<V>::kBits <= 32;

// Applies Function to each lane, and rounds the results to V's format.
template <class Function, Round R, bool Saturate, class V, class... Rest>
WAVECAST_FN V each_lane(V first, Rest... rest) {
  static_assert(R != Round::stochastic, "compute in float, and convert that stochastically");
  using L = Lanes<V>;
  if constexpr (kIsNarrow<V>) {
    return L::unpack(evaluate<Function, L::kDtype, L::kDtype, R, Saturate, kPath, L::kCount>(
        {}, L::pack(first), L::pack(rest)...));
  } else {
    using T = typename L::Element;
    const auto lane = [](V x, int i)
                          WAVECAST_INLINE { return Lanes<T>::from_code(L::pack(x).get(i)); };
    static_assert(Function::kKind != math::Kind::approximate && !kIsNumber<T> &&
                      kIsSame<decltype(Function::at(T{}, lane(rest, 0)...)), T>,
                  "this function takes floats of up to 32 bits");
    static_assert(R == Round::nearest_even && !Saturate,
                  "double and the integers have no choice of rounding or saturation");
    Pack<L::kBits, L::kCount> result{};
    for_lanes<L::kCount>([&](int i) WAVECAST_INLINE {
      result.set(i, Lanes<T>::code(Function::at(lane(first, i), lane(rest, i)...)));
    });
    return L::unpack(result);
  }
}

// WAVECAST_ROUNDED defines name<Round, Saturate>(operands...), for a function whose result needs
// rounding. WAVECAST_EXACT defines name(operands...), for one whose result does not.
#define WAVECAST_ROUNDED(name, Function)                                                \
  template <Round R, bool Saturate, class V, class... Rest>                             \
  WAVECAST_FN Alike<V, Rest...> name(V first, Rest... rest) {                           \
    return each_lane<Function, R, Saturate>(first, rest...);                            \
  }                                                                                     \
  template <Round R = Round::nearest_even, class V, class... Rest>                      \
  WAVECAST_FN Alike<V, Rest...> name(V first, Rest... rest) {                           \
    return each_lane < Function, R, kIsNarrow<V> && kSaturates < V >> (first, rest...); \
  }
#define WAVECAST_EXACT(name, Function)                                      \
  template <class V, class... Rest>                                         \
  WAVECAST_FN Alike<V, Rest...> name(V first, Rest... rest) {               \
    return each_lane<Function, Round::nearest_even, false>(first, rest...); \
  }

// V, but only if every type in Rest is V too. Mixed operands are refused, since one of them would
// have to be rounded first.
template <class V, class... Rest>
using Alike = If<true, Like<V>, typename Require<(kIsSame<V, Rest> && ...)>::Type>;

WAVECAST_ROUNDED(add, math::Add)
WAVECAST_ROUNDED(sub, math::Sub)
WAVECAST_ROUNDED(mul, math::Mul)
WAVECAST_ROUNDED(div, math::Div)
WAVECAST_ROUNDED(fma, math::Fma)
WAVECAST_ROUNDED(add_clamped, math::Clamped<math::Add>)
WAVECAST_ROUNDED(sub_clamped, math::Clamped<math::Sub>)
WAVECAST_ROUNDED(mul_clamped, math::Clamped<math::Mul>)
WAVECAST_ROUNDED(fma_clamped, math::Clamped<math::Fma>)
WAVECAST_EXACT(neg, math::Neg)
WAVECAST_EXACT(abs, math::Abs)
WAVECAST_EXACT(min, math::Min)
WAVECAST_EXACT(max, math::Max)
WAVECAST_EXACT(min_nan, math::MinNan)
WAVECAST_EXACT(max_nan, math::MaxNan)

// Whether the test holds in every lane.
template <class Test, class V, class... Rest>
WAVECAST_FN bool in_all_lanes(V first, Rest... rest) {
  using T = typename Lanes<V>::Element;
  using Value = If<kIsNarrow<V>, If<math::kOnHost, double, float>, If<kIsNumber<T>, int, T>>;
  const auto lane = [](V x, int i) WAVECAST_INLINE {
    return Lanes<Value>::from_code(Lanes<Like<V, Value>>::pack(convert<Value>(x)).get(i));
  };
  bool holds = true;
  for_lanes<Lanes<V>::kCount>(
      [&](int i) WAVECAST_INLINE { holds &= Test::at(lane(first, i), lane(rest, i)...) != 0; });
  return holds;
}

// name() gives a bool for one number, and otherwise 1 or 0 in each lane. all_name() gives a bool.
#define WAVECAST_TEST(name, Test)                                                            \
  template <class V, class... Rest>                                                          \
  WAVECAST_FN If<true, bool, Alike<V, Rest...>> all_##name(V first, Rest... rest) {          \
    return in_all_lanes<Test>(first, rest...);                                               \
  }                                                                                          \
  template <class V, class... Rest>                                                          \
  WAVECAST_FN If<kIsSame<Like<V, bool>, bool>, bool, Alike<V, Rest...>> name(V first,        \
                                                                             Rest... rest) { \
    if constexpr (kIsSame<Like<V, bool>, bool>) {                                            \
      return in_all_lanes<Test>(first, rest...);                                             \
    } else {                                                                                 \
      return each_lane<Test, Round::nearest_even, false>(first, rest...);                    \
    }                                                                                        \
  }
WAVECAST_TEST(eq, math::Eq)
WAVECAST_TEST(ne, math::Ne)
WAVECAST_TEST(lt, math::Lt)
WAVECAST_TEST(le, math::Le)
WAVECAST_TEST(gt, math::Gt)
WAVECAST_TEST(ge, math::Ge)
WAVECAST_TEST(isnan, math::IsNan)
WAVECAST_TEST(isinf, math::IsInf)
#undef WAVECAST_TEST

// V, but only if V gets the operators below. i2, i4, u2 and u4 are promoted to int, as short is.
template <class V>
using Operable = If<true, V, typename Require<!kIsNumber<V> || kIsNarrow<V>>::Type>;

// With a float or an integer as the other operand, a number is converted to float. `x += y` then
// rounds that float result to x's format.
#define WAVECAST_OPERATOR(symbol, name)                                                    \
  template <class V, class = Like<V>>                                                      \
  WAVECAST_FN Operable<V> operator symbol(V a, V b) {                                      \
    return name(a, b);                                                                     \
  }                                                                                        \
  template <class V, class Other, class = Like<V>, class = Like<Other>>                    \
  WAVECAST_FN auto operator symbol## =                                                     \
      (V & a, Other b)                                                                     \
          ->If<true, V&, typename Require<kIsNumber<V> || (Lanes<V>::kCount > 1)>::Type> { \
    return a = V(a symbol b);                                                              \
  }
WAVECAST_OPERATOR(+, add)
WAVECAST_OPERATOR(-, sub)
WAVECAST_OPERATOR(*, mul)
WAVECAST_OPERATOR(/, div)
#undef WAVECAST_OPERATOR

template <class V, class = Like<V>>
WAVECAST_FN Operable<V> operator-(V x) {
  return neg(x);
}
template <class V, class = Like<V>>
WAVECAST_FN Operable<V> operator+(V x) {
  return x;
}

// A comparison of pairs or Vecs is true if it holds in every lane, but != is the opposite of ==.
#define WAVECAST_RELATION(symbol, test)        \
  template <class V, class = Like<V>>          \
  WAVECAST_FN bool operator symbol(V a, V b) { \
    return test(a, b);                         \
  }
WAVECAST_RELATION(==, all_eq)
WAVECAST_RELATION(!=, !all_eq)
WAVECAST_RELATION(<, all_lt)
WAVECAST_RELATION(<=, all_le)
WAVECAST_RELATION(>, all_gt)
WAVECAST_RELATION(>=, all_ge)
#undef WAVECAST_RELATION

}  // namespace wavecast

#endif
