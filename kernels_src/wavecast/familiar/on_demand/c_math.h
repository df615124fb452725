// C's math library, beyond the f32 functions of familiar/f32.h.
// Names: acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atan2 atan2f atanh atanhf cbrt
// Names: cbrtf ceil copysign cos cosh coshf erf erfc erfcf exp exp10 exp2 expm1 expm1f fabs floor
// Names: fma fmax fmin fmod fmodf frexp frexpf hypot hypotf ilogb ilogbf isfinite ldexp ldexpf
// Names: llrint llrintf llround llroundf log log10 log1p log1pf log2 lrint lrintf lround lroundf
// Names: modf modff nearbyint pow powf rint round rsqrt scalbn scalbnf signbit sin sincos sincosf
// Names: sinh sinhf sqrt tan tanf tanh trunc abs std::isnan std::isinf __powf __tanf __tanhf
// Names: __exp10f __log10f __sincosf __frsqrt_rn
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_C_MATH_H
#define WAVECAST_FAMILIAR_ON_DEMAND_C_MATH_H

#include "wavecast/functions.h"
#include "wavecast/math/f64.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-std-namespace-modification)
namespace wavecast::familiar {

// The parameters of the overloaded functions. As in C++, the result is a double if any operand is a
// double or an integer. Each operand takes a converting constructor, so a kernel's own function of
// the same name is always the better match.
template <class Type>
constexpr bool kIsSingle = kIsSame<Type, float> || kIsNumber<Type>;

template <class Real, bool TakesSingles, bool TakesOthers>
struct Operand {
  Real value;

  template <class Type, class = typename Lanes<Type>::Element,
            typename Require<(kIsSingle<Type> ? TakesSingles : TakesOthers)>::Type = 0>
  WAVECAST_FN Operand(Type given) : value(static_cast<Real>(given)) {}
};
using Single = Operand<float, true, false>;
using Double = Operand<double, false, true>;
using Either = Operand<double, true, true>;

namespace c_math {

// clang-format off
#define WAVECAST_C(Result, name, parameters, ...) \
  template <class = void> WAVECAST_FN Result name parameters { return __VA_ARGS__; }

// Defines the overloads of `name`, given the function for floats and that for doubles.
#define WAVECAST_UNARY(name, single, wide)            \
  WAVECAST_C(float, name, (Single x), single(x.value)) \
  WAVECAST_C(double, name, (Double x), wide(x.value))
#define WAVECAST_BINARY(name, single, wide)                                     \
  WAVECAST_C(float, name, (Single x, Single y), single(x.value, y.value))       \
  WAVECAST_C(double, name, (Double x, Either y), wide(x.value, y.value))        \
  WAVECAST_C(double, name, (Single x, Double y), wide(double{x.value}, y.value))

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
WAVECAST_C(float, fma, (Single a, Single b, Single c), wavecast::fma(a.value, b.value, c.value))
WAVECAST_C(double, fma, (Double a, Either b, Either c), math::doubles::fma(a.value, b.value, c.value))
WAVECAST_C(double, fma, (Single a, Double b, Either c), math::doubles::fma(a.value, b.value, c.value))
WAVECAST_C(double, fma, (Single a, Single b, Double c), math::doubles::fma(a.value, b.value, c.value))

// For floats, these compute in double and round once.
#define WAVECAST_WIDE1(name, single)                                                 \
  WAVECAST_C(float, single, (float x), static_cast<float>(math::doubles::name(x)))   \
  WAVECAST_UNARY(name, c_math::single, math::doubles::name)
#define WAVECAST_WIDE2(name, single)                                                             \
  WAVECAST_C(float, single, (float x, float y), static_cast<float>(math::doubles::name(x, y)))   \
  WAVECAST_BINARY(name, c_math::single, math::doubles::name)
WAVECAST_WIDE1(expm1, expm1f) WAVECAST_WIDE1(log1p, log1pf) WAVECAST_WIDE1(cbrt, cbrtf)
WAVECAST_WIDE1(sinh, sinhf)   WAVECAST_WIDE1(cosh, coshf)   WAVECAST_WIDE1(tan, tanf)
WAVECAST_WIDE1(asinh, asinhf) WAVECAST_WIDE1(acosh, acoshf) WAVECAST_WIDE1(atanh, atanhf)
WAVECAST_WIDE1(asin, asinf)   WAVECAST_WIDE1(acos, acosf)   WAVECAST_WIDE1(atan, atanf)
WAVECAST_WIDE1(erfc, erfcf)   WAVECAST_WIDE2(pow, powf)     WAVECAST_WIDE2(atan2, atan2f)
WAVECAST_WIDE2(hypot, hypotf) WAVECAST_WIDE2(fmod, fmodf)

// CUDA's and HIP's pow of a float and an int is a float.
template <class Exponent, typename Require<kIsSame<Exponent, int>>::Type = 0>
WAVECAST_FN float pow(Single x, Exponent y) { return static_cast<float>(math::doubles::pow(x.value, y)); }

// Like the other conversions to integers, these saturate, and give 0 for NaN.
#define WAVECAST_TO_INTEGER(Result, name, single, mode)                            \
  WAVECAST_C(Result, single, (float x), convert<Result, Round::mode>(x))           \
  WAVECAST_C(Result, name, (Either x), convert<Result, Round::mode>(x.value))
WAVECAST_TO_INTEGER(long, lrint, lrintf, nearest_even)
WAVECAST_TO_INTEGER(i64, llrint, llrintf, nearest_even)
WAVECAST_TO_INTEGER(long, lround, lroundf, nearest_away)
WAVECAST_TO_INTEGER(i64, llround, llroundf, nearest_away)

#define WAVECAST_SCALING(name, single)                                                            \
  WAVECAST_C(float, single, (float x, int power), static_cast<float>(math::doubles::ldexp(x, power))) \
  WAVECAST_C(float, name, (Single x, int power), c_math::single(x.value, power))                  \
  WAVECAST_C(double, name, (Double x, int power), math::doubles::ldexp(x.value, power))
WAVECAST_SCALING(ldexp, ldexpf)
WAVECAST_SCALING(scalbn, scalbnf)

WAVECAST_C(bool, isfinite, (Either x), math::doubles::is_finite(x.value))
WAVECAST_C(bool, isnan, (Either x), math::is_nan(x.value))
WAVECAST_C(bool, isinf, (Either x), math::is_infinite(x.value))
WAVECAST_C(bool, signbit, (Single x), math::sign_of(x.value) != 0)
WAVECAST_C(bool, signbit, (Double x), math::sign_of(x.value) != 0)
WAVECAST_C(int, ilogb, (Either x), math::doubles::is_ordinary(x.value) ? math::doubles::exponent_of(x.value)
                                   : math::is_infinite(x.value) ? 0x7FFFFFFF : -0x7FFFFFFF - 1)
WAVECAST_C(int, ilogbf, (float x), c_math::ilogb(x))
// clang-format on

template <class Type, typename Require<!__is_class(Type)>::Type = 0>
WAVECAST_FN auto abs(Type x) {
  return math::Abs::at(+x);
}

template <class = void>
WAVECAST_FN double frexp(Double x, int* power) {
  *power = math::doubles::is_ordinary(x.value) ? math::doubles::exponent_of(x.value) + 1 : 0;
  return math::doubles::ldexp(x.value, -*power);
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
WAVECAST_C(float, frexpf, (float x, int* power), static_cast<float>(c_math::frexp(double{x}, power)))
WAVECAST_C(float, frexp, (Single x, int* power), c_math::frexpf(x.value, power))
WAVECAST_C(float, modff, (float x, float* whole), c_math::modf(x, whole))
WAVECAST_C(void, sincosf, (float x, float* sine, float* cosine), c_math::sincos(x, sine, cosine))

// The vendors' fast, approximate intrinsics are the accurate functions here.
WAVECAST_C(void, __sincosf, (float x, float* sine, float* cosine), c_math::sincos(x, sine, cosine))
WAVECAST_C(float, __powf, (float x, float y), c_math::powf(x, y))
WAVECAST_C(float, __tanf, (float x), c_math::tanf(x))
WAVECAST_C(float, __tanhf, (float x), wavecast::tanh(x))
WAVECAST_C(float, __exp10f, (float x), wavecast::exp10(x))
WAVECAST_C(float, __log10f, (float x), wavecast::log10(x))
WAVECAST_C(float, __frsqrt_rn, (float x), static_cast<float>(math::Rsqrt::at(double{x})))
// clang-format on

#undef WAVECAST_SCALING
#undef WAVECAST_TO_INTEGER
#undef WAVECAST_WIDE2
#undef WAVECAST_WIDE1
#undef WAVECAST_OWN
#undef WAVECAST_BINARY
#undef WAVECAST_UNARY
#undef WAVECAST_C

}  // namespace c_math
}  // namespace wavecast::familiar

using namespace wavecast::familiar::c_math;  // NOLINT(google-build-using-namespace)
namespace std {
using namespace wavecast::familiar::c_math;  // NOLINT(google-build-using-namespace)
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-std-namespace-modification)

#endif
