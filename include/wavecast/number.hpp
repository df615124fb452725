// wavecast's number types in host code: f16, bf16, e4m3fn and the rest. Header-only, C++17.
// Results have the same bits as a kernel's, whatever the compiler's flags and the thread's rounding
// mode. Nothing here has state, so all of it is thread-safe.
#ifndef WAVECAST_NUMBER_HPP
#define WAVECAST_NUMBER_HPP

#include <cstddef>
#include <cstring>
#include <functional>
#include <limits>
#include <ostream>

// Bit-level code converts between integer types on purpose.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wshadow"
#include "wavecast/arithmetic.h"
#include "wavecast/traits.h"
#pragma GCC diagnostic pop

namespace wavecast {

// Converts `count` elements. Elements under 8 bits take a byte each. The arrays may have any
// alignment, and may really hold another type of the same layout, such as ONNX Runtime's MLFloat16.
// They must not overlap, except that `from` may equal `to` if both types have one size.
template <Round R, bool Saturate, class From, class To>
void convert_array(const From* from, To* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(static_cast<void*>(&value), reinterpret_cast<const char*>(from) + i * sizeof(From),
                sizeof(From));
    const To result = convert<To, R, Saturate>(value);
    std::memcpy(reinterpret_cast<char*>(to) + i * sizeof(To), &result, sizeof(To));
  }
}

template <Round R, class From, class To>
void convert_array(const From* from, To* to, std::size_t count) {
  convert_array<R, kSaturates<To, From>>(from, to, count);
}

template <class From, class To>
void convert_array(const From* from, To* to, std::size_t count) {
  convert_array<kDefaultRound<To>>(from, to, count);
}

// Prints the exact value as a double, under the stream's settings.
template <class Char, class CharTraits, Dtype D>
std::basic_ostream<Char, CharTraits>& operator<<(std::basic_ostream<Char, CharTraits>& stream,
                                                 Number<D> x) {
  return stream << convert<If<Traits<D>::kIsFloat, double, int>>(x);
}

// Rounds x to odd as a double, so that rounding the result to a Number avoids double rounding.
constexpr double odd_double(long double x) {
  if (x > 0x1p200L) return 0x1p200;
  if (x < 0x1p-200L) return x == 0 ? 0 : 0x1p-200;
  const auto near = static_cast<double>(x);
  return math::to_odd<double>({near, static_cast<double>(x - near)});
}

inline namespace literals {

// NOLINTBEGIN(bugprone-macro-parentheses): the macro's argument is a type.
#define WAVECAST_LITERAL(format)                                                        \
  constexpr format operator""_##format(long double x) { return format(odd_double(x)); } \
  constexpr format operator""_##format(unsigned long long x) { return format(x); }
// NOLINTEND(bugprone-macro-parentheses)
WAVECAST_LITERAL(tf32)
WAVECAST_LITERAL(f16)
WAVECAST_LITERAL(bf16)
WAVECAST_LITERAL(e5m2)
WAVECAST_LITERAL(e4m3fn)
WAVECAST_LITERAL(e4m3fnuz)
WAVECAST_LITERAL(e5m2fnuz)
WAVECAST_LITERAL(e2m3)
WAVECAST_LITERAL(e3m2)
WAVECAST_LITERAL(e2m1)
WAVECAST_LITERAL(e8m0)
#undef WAVECAST_LITERAL

}  // namespace literals

// NOLINTBEGIN(readability-identifier-naming): the names are the standard's.
template <class T>
struct FloatLimits : std::numeric_limits<float> {
 private:
  using F = FormatTraits<T>;
  // floor(n log10 2), for n from 0 to 200.
  static constexpr int decimal(int n) { return n * 30103 / 100000; }
  static constexpr int largest_decimal_exponent() {
    int exponent = 0;
    for (double power = 10; power <= convert<double>(max()); power *= 10) ++exponent;  // NOLINT
    return exponent;
  }

 public:
  static constexpr T min() { return T::from_bits(F::kMinNormal); }
  static constexpr T max() { return T::from_bits(F::kMax); }
  static constexpr T lowest() { return T::from_bits(F::kLowest); }
  static constexpr T denorm_min() { return T::from_bits(F::kMinSubnormal); }
  static constexpr T epsilon() { return T(1.0 / (1 << F::kMantissaBits)); }
  static constexpr T round_error() { return T(0.5); }
  static constexpr T infinity() { return T::from_bits(F::kInf); }
  static constexpr T quiet_NaN() { return T::from_bits(F::kNan); }
  static constexpr T signaling_NaN() {
    return T::from_bits(F::kHasInf ? F::kInf | F::kMinSubnormal : 0);
  }

  static constexpr bool is_signed = F::kHasSign;
  static constexpr bool is_iec559 = F::kDtype == Dtype::f16;
  static constexpr bool has_infinity = F::kHasInf;
  static constexpr bool has_quiet_NaN = F::kHasNan;
  static constexpr bool has_signaling_NaN = F::kHasInf;
#if __cplusplus <= 202002L
  static constexpr std::float_denorm_style has_denorm =
      F::kHasSubnormals ? std::denorm_present : std::denorm_absent;
#endif
  static constexpr int digits = F::kMantissaBits + 1;
  static constexpr int digits10 = decimal(digits - 1);
  static constexpr int max_digits10 = 2 + decimal(digits);
  static constexpr int min_exponent = F::kMinExponent + 1;
  static constexpr int max_exponent = F::kMaxExponent + 1;
  static constexpr int min_exponent10 = -decimal(-F::kMinExponent);
  static constexpr int max_exponent10 = largest_decimal_exponent();
};

template <class T>
struct IntegerLimits : std::numeric_limits<If<TraitsOf<T>::kHasSign, i8, u8>> {
  static constexpr T min() { return T::from_bits(TraitsOf<T>::kSignMask); }
  static constexpr T max() { return T::from_bits(TraitsOf<T>::kMax); }
  static constexpr T lowest() { return min(); }
  static constexpr int digits = TraitsOf<T>::kMagnitudeBits;
  static constexpr int digits10 = digits / 4;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace wavecast

// NOLINTBEGIN(bugprone-std-namespace-modification): the standard allows these specialisations.
template <wavecast::Dtype D>
struct std::numeric_limits<wavecast::Number<D>>
    : wavecast::If<wavecast::Traits<D>::kIsFloat, wavecast::FloatLimits<wavecast::Number<D>>,
                   wavecast::IntegerLimits<wavecast::Number<D>>> {};

// Equal numbers, such as the two zeros, have equal hashes.
template <wavecast::Dtype D>
struct std::hash<wavecast::Number<D>> {
  std::size_t operator()(wavecast::Number<D> x) const noexcept {
    const auto bits = wavecast::bit_cast<wavecast::u32>(wavecast::convert<float>(x));
    return std::hash<wavecast::u32>{}((bits << 1) == 0 ? 0 : bits);
  }
};
// NOLINTEND(bugprone-std-namespace-modification)

#endif
