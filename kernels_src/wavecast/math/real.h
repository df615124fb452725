// The signs, exponents and special values of a Real: a float or a double.
#ifndef WAVECAST_MATH_REAL_H
#define WAVECAST_MATH_REAL_H

#include "wavecast/target/math.h"

namespace wavecast::math {

// Host code may be built with any flags, and run in any floating-point environment.
#ifdef WAVECAST_WARP_SIZE
constexpr bool kOnHost = false;
#else
constexpr bool kOnHost = true;
#endif

template <class Real>
constexpr bool kIsDouble = kIsSame<Real, double>;
template <class T>
constexpr bool kIsReal = kIsSame<T, float> || kIsDouble<T>;

template <class Real>
using RealTraits = Traits<kIsDouble<Real> ? Dtype::f64 : Dtype::f32>;
template <class Real>
using Bits = typename RealTraits<Real>::Code;

template <class Real>
WAVECAST_FN Bits<Real> bits_of(Real x) {
  return bit_cast<Bits<Real>>(x);
}

template <class Real>
WAVECAST_FN Bits<Real> sign_of(Real x) {
  return bits_of(x) & RealTraits<Real>::kSignMask;
}

template <class Real>
WAVECAST_FN Real magnitude_of(Real x) {
  return bit_cast<Real>(bits_of(x) & RealTraits<Real>::kMagnitudeMask);
}

template <class Real>
WAVECAST_FN Real flip_sign(Real x, Bits<Real> sign = RealTraits<Real>::kSignMask) {
  return bit_cast<Real>(bits_of(x) ^ sign);
}

template <class Real>
WAVECAST_FN Real with_sign_of(Real x, Real source) {
  return flip_sign(magnitude_of(x), sign_of(source));
}

template <class Real>
WAVECAST_FN Real infinity() {
  return bit_cast<Real>(RealTraits<Real>::kInf);
}

// T may be an integer too. The host tests bits, since -ffast-math folds x != x.
template <class T>
WAVECAST_FN bool is_nan(T x) {
  if constexpr (kOnHost && kIsReal<T>) {
    return bits_of(magnitude_of(x)) > RealTraits<T>::kInf;
  } else {
    return x != x;  // NOLINT(misc-redundant-expression)
  }
}

template <class Real>
WAVECAST_FN bool is_infinite(Real x) {
  if constexpr (kOnHost) {
    return bits_of(magnitude_of(x)) == RealTraits<Real>::kInf;
  } else {
    return magnitude_of(x) == infinity<Real>();
  }
}

// Clamps x to [-limit, limit]. NaN stays NaN.
template <class Real>
WAVECAST_FN Real limit_to(Real x, Real limit) {
  return lesser(limit, greater(-limit, x));
}

// 2^exponent, which must be a normal number.
template <class Real>
WAVECAST_FN Real power_of_two(i32 exponent) {
  using T = RealTraits<Real>;
  return bit_cast<Real>((static_cast<Bits<Real>>(exponent) + T::kBias) << T::kMantissaBits);
}

// x * 2^exponent, rounded once. |exponent| is at most 240, and is 0 unless x is near 1. So with two
// factors, the first product is exact.
template <class Real>
WAVECAST_FN Real scale(Real x, i32 exponent) {
  if constexpr (Scale<Real>::kExists) {
    return Scale<Real>::run(x, exponent);
  } else if constexpr (kIsDouble<Real>) {
    return x * power_of_two<Real>(exponent);
  } else {
    return x * power_of_two<Real>(exponent >> 1) * power_of_two<Real>(exponent - (exponent >> 1));
  }
}

// 1.5 * 2^(mantissa bits), where an ulp is 1. Adding it rounds a much smaller number to an integer,
// and leaves that integer in the sum's low bits.
template <class Real>
constexpr auto kRounder = static_cast<Real>(3ULL << (RealTraits<Real>::kMantissaBits - 1));

template <class Real>
WAVECAST_FN i32 rounded_integer(Real sum_with_rounder) {
  return static_cast<i32>(bits_of(sum_with_rounder) - bits_of(kRounder<Real>));
}

#ifdef WAVECAST_WARP_SIZE
template <class Real>
WAVECAST_FN Real pinned(Real x) {
  return x;
}
#else
template <class Real>
#ifdef __CUDACC__
__host__ __device__
#endif
    Real through_memory(Real x) {
  const volatile Real stored = x;
  return stored;
}

// An optimisation barrier, which keeps -ffast-math from reassociating across x. Kernels need none.
template <class Real>
WAVECAST_FN Real pinned(Real x) {
  return __builtin_is_constant_evaluated() ? x : through_memory(x);
}
#endif

}  // namespace wavecast::math

#endif
