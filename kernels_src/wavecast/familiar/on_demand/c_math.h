// C's math library, beyond the f32 functions of familiar/f32.h.
// Names: acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atan2 atan2f atanh atanhf cbrt
// Names: cbrtf ceil copysign cos cosh coshf erf erfc erfcf exp exp10 exp2 expm1 expm1f fabs floor
// Names: fma fmax fmin fmod fmodf frexp frexpf hypot hypotf ilogb ilogbf isfinite ldexp ldexpf
// Names: llrint llrintf llround llroundf log log10 log1p log1pf log2 lrint lrintf lround lroundf
// Names: modf modff nearbyint pow powf rint round rsqrt scalbn scalbnf signbit sin sincos sincosf
// Names: sinh sinhf sqrt tan tanf tanh trunc abs std::isnan std::isinf __powf __tanf __tanhf
// Names: labs llabs __exp10f __log10f __sincosf __frsqrt_rn
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_C_MATH_H
#define WAVECAST_FAMILIAR_ON_DEMAND_C_MATH_H

#include "wavecast/familiar/lazy_function.h"
#include "wavecast/functions.h"
#include "wavecast/math/f64.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-std-namespace-modification)
namespace wavecast::familiar {

// hipRTC 5 cannot have the builtin itself in a function's signature.
template <class Type>
constexpr bool kIsClass = __is_class(Type);

// As in C++, a result is a double if any operand is a double or an integer. A class, such as a
// half, counts as the float that it converts to. Operands that do not convert remove the overload.
template <class Type, class = decltype(static_cast<float>(*static_cast<Type*>(nullptr)))>
using RealOf = If<kIsSame<Type, float> || kIsClass<Type>, float, double>;

template <unsigned Count, class... Types>
using RealOfAll = If<true, If<(kIsSame<RealOf<Types>, float> && ...), float, double>,
                     typename Require<sizeof...(Types) == Count>::Type>;

template <class Real, class Type>
WAVECAST_FN Real as_real(Type operand) {
  return static_cast<RealOf<Type>>(operand);
}

namespace c_math {

// Defines `name` for `count` operands of any types, given the function for floats and that for
// doubles. It is variadic so that a kernel's own overload or template is the better match for the
// same types.
#define WAVECAST_OVERLOADED(name, count, single, wide)               \
  template <class... Types, class Real = RealOfAll<count, Types...>> \
  WAVECAST_FN auto name(Types... x) {                                \
    if constexpr (kIsSame<Real, float>) {                            \
      return single(as_real<float>(x)...);                           \
    } else {                                                         \
      return wide(as_real<double>(x)...);                            \
    }                                                                \
  }
#define WAVECAST_UNARY(name, single, wide) WAVECAST_OVERLOADED(name, 1, single, wide)
#define WAVECAST_BINARY(name, single, wide) WAVECAST_OVERLOADED(name, 2, single, wide)

// clang-format off
// The device library has these for floats.
#define WAVECAST_OWN(name) WAVECAST_UNARY(name, wavecast::name, math::doubles::name)
WAVECAST_OWN(exp)   WAVECAST_OWN(exp2)  WAVECAST_OWN(exp10) WAVECAST_OWN(log)   WAVECAST_OWN(log2)
WAVECAST_OWN(log10) WAVECAST_OWN(sin)   WAVECAST_OWN(cos)   WAVECAST_OWN(tanh)  WAVECAST_OWN(erf)
WAVECAST_OWN(sqrt)  WAVECAST_OWN(rsqrt) WAVECAST_OWN(floor) WAVECAST_OWN(ceil)  WAVECAST_OWN(trunc)
WAVECAST_OWN(rint)  WAVECAST_OWN(round)
WAVECAST_UNARY(nearbyint, wavecast::rint, math::doubles::rint)
WAVECAST_UNARY(fabs, math::magnitude_of, math::magnitude_of)
WAVECAST_BINARY(fmax, math::Max::at, math::Max::at)
WAVECAST_BINARY(fmin, math::Min::at, math::Min::at)
WAVECAST_BINARY(copysign, math::with_sign_of, math::with_sign_of)
WAVECAST_OVERLOADED(fma, 3, wavecast::fma, math::doubles::fma)

// For floats, these compute in double and round once.
#define WAVECAST_WIDE1(name, single)                                                 \
  WAVECAST_NAME(float, single, (float x), static_cast<float>(math::doubles::name(x)))   \
  WAVECAST_UNARY(name, c_math::single, math::doubles::name)
#define WAVECAST_WIDE2(name, single)                                                             \
  WAVECAST_NAME(float, single, (float x, float y), static_cast<float>(math::doubles::name(x, y)))   \
  WAVECAST_BINARY(name, c_math::single, math::doubles::name)
WAVECAST_WIDE1(expm1, expm1f) WAVECAST_WIDE1(log1p, log1pf) WAVECAST_WIDE1(cbrt, cbrtf)
WAVECAST_WIDE1(sinh, sinhf)   WAVECAST_WIDE1(cosh, coshf)   WAVECAST_WIDE1(tan, tanf)
WAVECAST_WIDE1(asinh, asinhf) WAVECAST_WIDE1(acosh, acoshf) WAVECAST_WIDE1(atanh, atanhf)
WAVECAST_WIDE1(asin, asinf)   WAVECAST_WIDE1(acos, acosf)   WAVECAST_WIDE1(atan, atanf)
WAVECAST_WIDE1(erfc, erfcf)   WAVECAST_WIDE2(pow, powf)     WAVECAST_WIDE2(atan2, atan2f)
WAVECAST_WIDE2(hypot, hypotf) WAVECAST_WIDE2(fmod, fmodf)

// CUDA's and HIP's pow of a float and an int is a float.
template <class Exponent, typename Require<kIsSame<Exponent, int>>::Type = 0, class Base,
          typename Require<kIsSame<RealOf<Base>, float>>::Type = 0>
WAVECAST_FN float pow(Base x, Exponent y) { return static_cast<float>(math::doubles::pow(as_real<float>(x), y)); }

// Like the other conversions to integers, these saturate, and give 0 for NaN.
#define WAVECAST_TO_INTEGER(Result, name, single, mode)                            \
  WAVECAST_NAME(Result, single, (float x), convert<Result, Round::mode>(x))           \
  WAVECAST_UNARY(name, c_math::single, (convert<Result, Round::mode>))
WAVECAST_TO_INTEGER(long, lrint, lrintf, nearest_even)
WAVECAST_TO_INTEGER(i64, llrint, llrintf, nearest_even)
WAVECAST_TO_INTEGER(long, lround, lroundf, nearest_away)
WAVECAST_TO_INTEGER(i64, llround, llroundf, nearest_away)

WAVECAST_UNARY(isfinite, math::doubles::is_finite, math::doubles::is_finite)
WAVECAST_UNARY(isnan, math::is_nan, math::is_nan)
WAVECAST_UNARY(isinf, math::is_infinite, math::is_infinite)
WAVECAST_UNARY(signbit, 0 != math::sign_of, 0 != math::sign_of)
WAVECAST_UNARY(ilogb, math::doubles::ilogb, math::doubles::ilogb)
// clang-format on

// Unlike the functions above, abs keeps an integer an integer.
template <class... Types, class = RealOfAll<1, Types...>>
WAVECAST_FN auto abs(Types... x) {
  return math::Abs::at(+static_cast<If<kIsClass<Types>, float, Types>>(x)...);
}

template <class Type>
WAVECAST_FN RealOf<Type> ldexp(Type x, int power) {
  return static_cast<RealOf<Type>>(math::doubles::ldexp(as_real<double>(x), power));
}

template <class Type>
WAVECAST_FN RealOf<Type> scalbn(Type x, int power) {
  return c_math::ldexp(x, power);
}

template <class Type>
WAVECAST_FN RealOf<Type> frexp(Type x, int* power) {
  const auto wide = as_real<double>(x);
  *power = math::doubles::is_ordinary(wide) ? math::doubles::exponent_of(wide) + 1 : 0;
  return c_math::ldexp(x, -*power);
}

template <class Real>
WAVECAST_FN Real modf(Given<Real> x, Real* whole) {
  *whole = c_math::trunc(x);
  return math::with_sign_of(math::is_infinite(x) ? 0 : x - *whole, x);
}

template <class Real>
WAVECAST_FN void sincos(Given<Real> x, Real* sine, Real* cosine) {
  *sine = c_math::sin(x);
  *cosine = c_math::cos(x);
}

// clang-format off
WAVECAST_NAME(long, labs, (long x), c_math::abs(x))
WAVECAST_NAME(i64, llabs, (i64 x), c_math::abs(x))
WAVECAST_NAME(int, ilogbf, (float x), c_math::ilogb(x))
WAVECAST_NAME(float, ldexpf, (float x, int power), c_math::ldexp(x, power))
WAVECAST_NAME(float, scalbnf, (float x, int power), c_math::ldexp(x, power))
WAVECAST_NAME(float, frexpf, (float x, int* power), c_math::frexp(x, power))
WAVECAST_NAME(float, modff, (float x, float* whole), c_math::modf(x, whole))
WAVECAST_NAME(void, sincosf, (float x, float* sine, float* cosine), c_math::sincos(x, sine, cosine))

// The vendors' fast, approximate intrinsics are the accurate functions here.
WAVECAST_NAME(void, __sincosf, (float x, float* sine, float* cosine), c_math::sincos(x, sine, cosine))
WAVECAST_NAME(float, __powf, (float x, float y), c_math::powf(x, y))
WAVECAST_NAME(float, __tanf, (float x), c_math::tanf(x))
WAVECAST_NAME(float, __tanhf, (float x), wavecast::tanh(x))
WAVECAST_NAME(float, __exp10f, (float x), wavecast::exp10(x))
WAVECAST_NAME(float, __log10f, (float x), wavecast::log10(x))
WAVECAST_NAME(float, __frsqrt_rn, (float x), static_cast<float>(math::Rsqrt::at(double{x})))
// clang-format on

#undef WAVECAST_TO_INTEGER
#undef WAVECAST_WIDE2
#undef WAVECAST_WIDE1
#undef WAVECAST_OWN
#undef WAVECAST_BINARY
#undef WAVECAST_UNARY
#undef WAVECAST_OVERLOADED

}  // namespace c_math
}  // namespace wavecast::familiar

using namespace wavecast::familiar::c_math;  // NOLINT(google-build-using-namespace)
namespace std {
using namespace wavecast::familiar::c_math;  // NOLINT(google-build-using-namespace)
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-std-namespace-modification)

#endif
