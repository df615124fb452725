#include "tools/verify/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/fork.h"

namespace wavecast::verify {
namespace {

using runtime::format_of;
using runtime::is_float;

static_assert(std::numeric_limits<long double>::digits >= 64);
constexpr long double kNan = std::numeric_limits<long double>::quiet_NaN();
constexpr long double kInf = std::numeric_limits<long double>::infinity();

uint64_t ones(int bits) { return bits == 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }

// Whether a magnitude rounds up, given its fraction and whether its integer part is odd.
bool rounds_up(long double fraction, bool is_odd, bool negative, Round round, uint32_t random) {
  if (fraction == 0) return false;
  switch (round) {
    case Round::nearest_even:
      return fraction > 0.5L || (fraction == 0.5L && is_odd);
    case Round::nearest_away:
      return fraction >= 0.5L;
    case Round::toward_zero:
      return false;
    case Round::down:
      return negative;
    case Round::up:
      return !negative;
    case Round::odd:
      return !is_odd;
    case Round::stochastic:
      return static_cast<uint64_t>(fraction * 0x1p32L) + random > ones(32);
  }
  return false;
}

long double round_magnitude(long double magnitude, bool negative, Round round, uint32_t random) {
  const long double whole = std::floor(magnitude);
  const bool is_odd = std::floor(whole / 2) * 2 != whole;
  return whole + (rounds_up(magnitude - whole, is_odd, negative, round, random) ? 1 : 0);
}

bool overflow_gives_max(long double value, Round round, bool saturate) {
  const Round toward_zero = value < 0 ? Round::up : Round::down;
  return saturate || (std::isfinite(value) &&
                      (round == Round::toward_zero || round == Round::odd || round == toward_zero));
}

uint64_t to_integer(Dtype to, long double value, Round round, bool saturate, uint32_t random) {
  if (std::isnan(value) || (std::isinf(value) && !saturate)) return 0;
  if (std::isfinite(value)) {
    value = std::copysign(round_magnitude(std::fabs(value), value < 0, round, random), value);
  }
  if (saturate) value = std::clamp(value, lowest(to), largest(to));
  const auto low_bits = static_cast<uint64_t>(std::fmod(std::fabs(value), 0x1p64L));
  return (value < 0 ? 0 - low_bits : low_bits) & ones(format_of(to).bits);
}

uint64_t to_power_of_two(const Format& format, long double value, Round round, bool saturate,
                         uint32_t random) {
  const uint64_t nan = ones(format.bits);
  if (std::isnan(value) || value < 0) return nan;
  int code = value == 0 ? -1 : static_cast<int>(nan);
  if (value != 0 && std::isfinite(value)) {
    code = std::ilogb(value) + format.bias;
    const long double fraction = std::ldexp(value, -std::ilogb(value)) - 1;
    code += rounds_up(fraction, code % 2 != 0, false,
                      round == Round::nearest_even ? Round::nearest_away : round, random)
                ? 1
                : 0;
  }
  if (code < 0) return saturate ? 0 : nan;
  if (std::cmp_less(code, nan)) return code;
  return overflow_gives_max(value, round, saturate) ? nan - 1 : nan;
}

// The exponent of one ulp at this magnitude.
int ulp_exponent(const Format& format, long double magnitude) {
  return std::max(magnitude == 0 ? -format.bias : std::ilogb(magnitude), 1 - format.bias) -
         format.mantissa_bits;
}

// Encodes a value that needs no rounding. In a format with no Inf, an infinite value becomes NaN.
uint64_t code_of(const Format& format, long double value) {
  const uint64_t sign_bit = uint64_t{1} << (format.bits - 1);
  const uint64_t sign = std::signbit(value) ? sign_bit : 0;
  const int padding = format.bits - 1 - format.exponent_bits - format.mantissa_bits;
  if (std::isinf(value) && format.encoding == Encoding::ieee) {
    return sign | (ones(format.exponent_bits) << (format.mantissa_bits + padding));
  }
  if (!std::isfinite(value)) {
    const bool all_ones = format.encoding == Encoding::ieee || format.encoding == Encoding::fn;
    return all_ones ? (sign_bit - 1) >> padding << padding : sign_bit;
  }
  if (value == 0) return format.encoding == Encoding::fnuz ? 0 : sign;
  const int place = ulp_exponent(format, std::fabs(value));
  const auto significand = static_cast<uint64_t>(std::ldexp(std::fabs(value), -place));
  const uint64_t field =
      significand > ones(format.mantissa_bits) ? place + format.mantissa_bits + format.bias : 0;
  return sign | (((field << format.mantissa_bits) | (significand & ones(format.mantissa_bits)))
                 << padding);
}

uint64_t to_float(Dtype to, long double value, Round round, bool saturate, uint32_t random) {
  const Format& format = format_of(to);
  long double magnitude = std::fabs(value);
  if (std::isfinite(value)) {
    const int place = ulp_exponent(format, magnitude);
    magnitude =
        std::ldexp(round_magnitude(std::ldexp(magnitude, -place), value < 0, round, random), place);
  }
  if (magnitude > largest(to)) {
    magnitude = overflow_gives_max(value, round, saturate || format.encoding == Encoding::finite)
                    ? largest(to)
                    : kInf;
  }
  return code_of(format, std::copysign(magnitude, value));
}

long double float_value(const Format& format, uint64_t code) {
  const uint64_t sign_bit = uint64_t{1} << (format.bits - 1);
  const uint64_t magnitude = code & (sign_bit - 1);
  const auto exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const uint64_t mantissa = code & ones(format.mantissa_bits);
  const long double sign = (code & sign_bit) != 0 ? -1 : 1;
  if (format.encoding == Encoding::ieee && exponent == (1 << format.exponent_bits) - 1) {
    return mantissa == 0 ? sign * kInf : kNan;
  }
  if (format.encoding == Encoding::fn && magnitude == sign_bit - 1) return kNan;
  if (format.encoding == Encoding::fnuz && code == sign_bit) return kNan;
  const uint64_t significand = exponent == 0 ? mantissa : mantissa + ones(format.mantissa_bits) + 1;
  return sign * std::ldexp(static_cast<long double>(significand),
                           std::max(exponent, 1) - format.bias - format.mantissa_bits);
}

long double find_largest(Dtype dtype) {
  const Format& format = format_of(dtype);
  if (dtype == Dtype::boolean) return 1;
  if (!is_float(dtype)) {
    return ones(format.bits - (format.encoding == Encoding::signed_integer ? 1 : 0));
  }
  uint64_t code = ones(format.exponent_bits + format.mantissa_bits);
  if (format.encoding == Encoding::ieee) code -= ones(format.mantissa_bits);
  if (format.encoding == Encoding::exponent) return value_of(dtype, code - 1);
  if (format.encoding == Encoding::ieee || format.encoding == Encoding::fn) --code;
  return value_of(dtype, code << (format.bits - 1 - format.exponent_bits - format.mantissa_bits));
}

struct LargestValues {
  LargestValues() {
    for (size_t i = 0; i < by_dtype.size(); ++i) {
      by_dtype.at(i) = find_largest(static_cast<Dtype>(i));
    }
  }
  std::array<long double, runtime::kFormatCount> by_dtype{};
};

}  // namespace

long double value_of(Dtype dtype, uint64_t code) {
  const Format& format = format_of(dtype == Dtype::tf32 ? Dtype::f32 : dtype);
  code &= ones(format.bits);
  switch (format.encoding) {
    case Encoding::boolean:
      return code != 0 ? 1 : 0;
    case Encoding::unsigned_integer:
      return code;
    case Encoding::signed_integer:
      return code - (code > ones(format.bits - 1) ? std::ldexp(1.0L, format.bits) : 0);
    case Encoding::exponent:
      return code == ones(format.bits) ? kNan
                                       : std::ldexp(1.0L, static_cast<int>(code) - format.bias);
    default:
      return float_value(format, code);
  }
}

long double largest(Dtype dtype) {
  return never_destroyed<LargestValues>().by_dtype.at(static_cast<size_t>(dtype));
}

long double lowest(Dtype dtype) {
  const Encoding encoding = format_of(dtype).encoding;
  if (encoding == Encoding::exponent) return value_of(dtype, 0);
  if (encoding == Encoding::signed_integer) return -largest(dtype) - 1;
  return is_float(dtype) ? -largest(dtype) : 0;
}

uint64_t round_to(Dtype to, long double value, Round round, bool saturate, uint32_t random) {
  if (to == Dtype::boolean) return value != 0 ? 1 : 0;
  if (!is_float(to)) return to_integer(to, value, round, saturate, random);
  if (format_of(to).encoding == Encoding::exponent) {
    return to_power_of_two(format_of(to), value, round, saturate, random);
  }
  return to_float(to, value, round, saturate, random);
}

uint64_t Conversion::operator()(uint64_t code, uint32_t random) const {
  return round_to(to, value_of(from, code), round, saturate, random);
}

bool same_result(Dtype dtype, uint64_t a, uint64_t b) {
  return a == b || (std::isnan(value_of(dtype, a)) && std::isnan(value_of(dtype, b)));
}

bool AllowedCodes::allows(Dtype dtype, uint64_t code) const {
  if (same_result(dtype, code, low) || same_result(dtype, code, high)) return true;
  const long double value = value_of(dtype, code);
  return !same_result(dtype, low, high) && !std::isnan(value) && !(value < value_of(dtype, low)) &&
         !(value > value_of(dtype, high));
}

uint32_t random_bits(uint64_t seed, uint64_t position) {
  uint64_t z = seed + 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  z = (z ^ (z >> 31)) + position;
  uint32_t x = 0;
  for (const uint64_t half : {z, z >> 32}) {
    x += static_cast<uint32_t>(half);
    x = (x ^ (x >> 16)) * 0x85EBCA6B;
    x = (x ^ (x >> 13)) * 0xC2B2AE35;
    x ^= x >> 16;
  }
  return x;
}

}  // namespace wavecast::verify
