// std::numeric_limits, for C++'s own number types. A kernel may specialise it for others.
#ifndef WAVECAST_FAMILIAR_LIMITS_H
#define WAVECAST_FAMILIAR_LIMITS_H

#include "wavecast/familiar/infinity.h"
#include "wavecast/familiar/type_traits.h"
#include "wavecast/format.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-std-namespace-modification)
namespace wavecast::standard::detail {

// C++ would give zeros for any other type, which a kernel then takes for the real limits.
template <class Type, class = void>
struct Limits {
  static constexpr bool is_specialized = false;
};

template <class Type>
struct Limits<Type, enable_if_t<is_integral_v<Type>>> {
  static constexpr bool is_specialized = true;
  static constexpr bool is_integer = true;
  static constexpr bool is_signed = is_signed_v<Type>;
  static constexpr bool has_infinity = false;
  static constexpr bool has_quiet_NaN = false;
  static constexpr int digits = kIsSame<Type, bool> ? 1 : 8 * sizeof(Type) - is_signed;
  static WAVECAST_FN constexpr Type max() { return static_cast<Type>(kLowMask<digits>); }
  static WAVECAST_FN constexpr Type min() { return is_signed ? -max() - 1 : 0; }
  static WAVECAST_FN constexpr Type lowest() { return min(); }
  static WAVECAST_FN constexpr Type epsilon() { return 0; }
};

#define WAVECAST_FLOAT_LIMITS(Type, format, largest, normal, subnormal, spacing)                \
  template <>                                                                                   \
  struct Limits<Type> {                                                                         \
    static constexpr bool is_specialized = true;                                                \
    static constexpr bool is_integer = false;                                                   \
    static constexpr bool is_signed = true;                                                     \
    static constexpr bool has_infinity = true;                                                  \
    static constexpr bool has_quiet_NaN = true;                                                 \
    static constexpr int digits = Traits<Dtype::format>::kMantissaBits + 1;                     \
    static WAVECAST_FN constexpr Type max() { return largest; }                                 \
    static WAVECAST_FN constexpr Type min() { return normal; }                                  \
    static WAVECAST_FN constexpr Type lowest() { return -max(); }                               \
    static WAVECAST_FN constexpr Type denorm_min() { return subnormal; }                        \
    static WAVECAST_FN constexpr Type epsilon() { return spacing; }                             \
    static WAVECAST_FN constexpr Type infinity() { return familiar::kInfinity; }                \
    static WAVECAST_FN Type quiet_NaN() { return bit_cast<Type>(Traits<Dtype::format>::kNan); } \
  }
WAVECAST_FLOAT_LIMITS(float, f32, 0x1.FFFFFEp127F, 0x1p-126F, 0x1p-149F, 0x1p-23F);
WAVECAST_FLOAT_LIMITS(double, f64, 0x1.FFFFFFFFFFFFFp1023, 0x1p-1022, 0x1p-1074, 0x1p-52);
#undef WAVECAST_FLOAT_LIMITS

}  // namespace wavecast::standard::detail

namespace std {

template <class Type>
struct numeric_limits : wavecast::standard::detail::Limits<Type> {};
template <class Type>
struct numeric_limits<const Type> : numeric_limits<Type> {};

}  // namespace std
// NOLINTEND(readability-identifier-naming, bugprone-std-namespace-modification)

#endif
