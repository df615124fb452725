#include "tests/support/oracle.h"

#include <mpfr.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

namespace wavecast::test {
namespace {

constexpr std::array<Type, 26> kTypes = {{
    {"f64", WAVECAST_F64, Kind::ieee, 64, DBL_MAX, 52, 1023},
    {"f32", WAVECAST_F32, Kind::ieee, 32, FLT_MAX, 23, 127},
    {"tf32", WAVECAST_TF32, Kind::ieee, 32, 0x1.FFCp127L, 10, 127},
    {"f16", WAVECAST_F16, Kind::ieee, 16, 65504, 10, 15},
    {"bf16", WAVECAST_BF16, Kind::ieee, 16, 0x1.FEp127L, 7, 127},
    {"e5m2", WAVECAST_E5M2, Kind::ieee, 8, 57344, 2, 15},
    {"e4m3fn", WAVECAST_E4M3FN, Kind::fn, 8, 448, 3, 7},
    {"e4m3fnuz", WAVECAST_E4M3FNUZ, Kind::fnuz, 8, 240, 3, 8},
    {"e5m2fnuz", WAVECAST_E5M2FNUZ, Kind::fnuz, 8, 57344, 2, 16},
    {"e2m3", WAVECAST_E2M3, Kind::finite, 6, 7.5, 3, 1},
    {"e3m2", WAVECAST_E3M2, Kind::finite, 6, 28, 2, 3},
    {"e2m1", WAVECAST_E2M1, Kind::finite, 4, 6, 1, 1},
    {"e8m0", WAVECAST_E8M0, Kind::e8m0, 8, 0x1p127L, 0, 127},
    {"i2", WAVECAST_I2, Kind::signed_int, 2, 1},
    {"i4", WAVECAST_I4, Kind::signed_int, 4, 7},
    {"i8", WAVECAST_I8, Kind::signed_int, 8, INT8_MAX},
    {"i16", WAVECAST_I16, Kind::signed_int, 16, INT16_MAX},
    {"i32", WAVECAST_I32, Kind::signed_int, 32, INT32_MAX},
    {"i64", WAVECAST_I64, Kind::signed_int, 64, INT64_MAX},
    {"u2", WAVECAST_U2, Kind::unsigned_int, 2, 3},
    {"u4", WAVECAST_U4, Kind::unsigned_int, 4, 15},
    {"u8", WAVECAST_U8, Kind::unsigned_int, 8, UINT8_MAX},
    {"u16", WAVECAST_U16, Kind::unsigned_int, 16, UINT16_MAX},
    {"u32", WAVECAST_U32, Kind::unsigned_int, 32, UINT32_MAX},
    {"u64", WAVECAST_U64, Kind::unsigned_int, 64, UINT64_MAX},
    {"bool", WAVECAST_BOOL, Kind::boolean, 8, 1},
}};

long double narrow_float_value(const Type& type, uint64_t code) {
  const uint64_t sign = 1ULL << (type.bits - 1);
  if (type.kind == Kind::fnuz && code == sign) return NAN;
  const auto exponent = static_cast<int>((code % sign) >> type.mantissa_bits);
  const double fraction = std::ldexp(code % (1ULL << type.mantissa_bits), -type.mantissa_bits);
  double value = exponent == 0 ? std::ldexp(fraction, 1 - type.bias)
                               : std::ldexp(1 + fraction, exponent - type.bias);
  if (value > type.max) value = type.kind == Kind::ieee && fraction == 0 ? INFINITY : NAN;
  return code >= sign ? -value : value;
}

long double mpfr_round_to(const Type& to, long double value, mpfr_rnd_t mode) {
  MPFR_DECL_INIT(exact, 64);
  mpfr_set_ld(exact, value, MPFR_RNDN);
  if (!to.is_float()) {
    mpfr_rint(exact, exact, mode);
    return mpfr_get_ld(exact, MPFR_RNDN);
  }
  mpfr_t result;
  mpfr_init2(result, to.mantissa_bits + 1);
  int inexact = mpfr_set(result, exact, mode);
  if (to.kind != Kind::e8m0) {
    // MPFR's significands lie in [1/2, 1), so this is the smallest subnormal's exponent.
    const mpfr_exp_t usual = mpfr_get_emin();
    mpfr_set_emin(2 - to.bias - to.mantissa_bits);
    inexact = mpfr_check_range(result, inexact, mode);
    mpfr_subnormalize(result, inexact, mode);
    mpfr_set_emin(usual);
  }
  const long double rounded = mpfr_get_ld(result, MPFR_RNDN);
  mpfr_clear(result);
  return rounded;
}

// The code of a number near `value`, in a type of 32 or 64 bits.
uint64_t code_near(const Type& type, long double value) {
  if (type.is_float()) {
    return type.bits == 64 ? std::bit_cast<uint64_t>(static_cast<double>(value))
                           : std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  const auto magnitude = static_cast<uint64_t>(std::min<long double>(std::fabs(value), UINT64_MAX));
  return value < 0 ? 0 - magnitude : magnitude;
}

// Values of `to`, each with the distance to the next one away from zero.
std::vector<std::pair<long double, long double>> steps_of(const Type& to, std::mt19937_64& random) {
  std::vector<long double> values{0, to.max};
  for (uint64_t code = 0; to.bits <= 16 && code <= to.mask(); ++code) {
    values.push_back(to.value(code));
  }
  for (int exponent = to.is_float() ? -160 : 0; exponent <= (to.is_float() ? 130 : 66);
       ++exponent) {
    for (int i = 0; i < (to.bits <= 16 ? 2 : 12); ++i) {
      const long double significand = i == 0 ? 1
                                      : i == 1
                                          ? 1 - 0x1p-64L
                                          : std::ldexp(static_cast<long double>(random()), -63);
      values.push_back(mpfr_round_to(to, std::ldexp(significand, exponent), MPFR_RNDZ));
    }
  }
  std::vector<std::pair<long double, long double>> steps;
  for (const long double value : values) {
    if (!std::isfinite(value) || std::signbit(value)) continue;
    const long double just_above = value == 0 ? LDBL_MIN : std::nextafter(value, INFINITY);
    steps.emplace_back(value, mpfr_round_to(to, just_above, MPFR_RNDA) - value);
  }
  return steps;
}

}  // namespace

long double Type::value(uint64_t code) const {
  if (kind == Kind::boolean) return code == 0 ? 0 : 1;
  if (kind == Kind::unsigned_int) return code;
  if (kind == Kind::signed_int) return static_cast<int64_t>(code << (64 - bits)) >> (64 - bits);
  if (kind == Kind::e8m0) return code == 0xFF ? NAN : std::ldexp(1.0, static_cast<int>(code) - 127);
  if (bits == 64) return std::bit_cast<double>(code);
  return bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(code))
                    : narrow_float_value(*this, code);
}

std::span<const Type> all_types() { return kTypes; }

const Type& type_named(const std::string& name) {
  const auto* found = std::ranges::find(kTypes, name, &Type::name);
  if (found == kTypes.end()) throw std::invalid_argument(name);
  return *found;
}

std::vector<Mode> all_modes() {
  std::vector<Mode> modes;
  for (wavecast_round round = WAVECAST_ROUND_NEAREST_EVEN; round <= WAVECAST_ROUND_STOCHASTIC;
       ++round) {
    modes.insert(modes.end(), {{round, true}, {round, false}});
  }
  return modes;
}

Rounding::Rounding(long double value, const Type& to)
    : value_(value), to_(&to), toward_zero_(value), away_from_zero_(value), nearest_(value) {
  if (!std::isfinite(value)) return;
  toward_zero_ = mpfr_round_to(to, value, MPFR_RNDZ);
  if (toward_zero_ == value) return;
  away_from_zero_ = mpfr_round_to(to, value, MPFR_RNDA);
  nearest_ = mpfr_round_to(to, value, MPFR_RNDN);
  fraction_ = (value - toward_zero_) / (away_from_zero_ - toward_zero_);
}

long double Rounding::rounded(wavecast_round round, uint32_t random) const {
  if (fraction_ == 0) return value_;
  const bool e8m0 = to_->kind == Kind::e8m0;
  switch (round) {
    case WAVECAST_ROUND_NEAREST_EVEN:
      return e8m0 && fraction_ == 0.5 ? away_from_zero_ : nearest_;
    case WAVECAST_ROUND_NEAREST_AWAY:
      return fraction_ == 0.5 ? away_from_zero_ : nearest_;
    case WAVECAST_ROUND_TOWARD_ZERO:
      return toward_zero_;
    case WAVECAST_ROUND_DOWN:
      return value_ < 0 ? away_from_zero_ : toward_zero_;
    case WAVECAST_ROUND_UP:
      return value_ < 0 ? toward_zero_ : away_from_zero_;
    case WAVECAST_ROUND_ODD: {
      const int64_t last = e8m0 ? std::ilogb(toward_zero_) + 127
                                : std::llrint(toward_zero_ / (away_from_zero_ - toward_zero_));
      return last % 2 != 0 ? toward_zero_ : away_from_zero_;
    }
    default:
      return fraction_ * 0x1p32L >= 0x1p32L - random ? away_from_zero_ : toward_zero_;
  }
}

long double Rounding::integer_result(long double whole, bool saturate) const {
  const long double min = to_->kind == Kind::signed_int ? -to_->max - 1 : 0;
  if (std::isnan(whole)) return 0;
  if (saturate || (whole >= min && whole <= to_->max)) return std::clamp(whole, min, to_->max);
  if (std::isinf(whole)) return 0;
  const long double modulus = to_->max - min + 1;
  const long double rest = std::fmod(whole, modulus);
  return rest < min ? rest + modulus : rest > to_->max ? rest - modulus : rest;
}

long double Rounding::result(Mode mode, uint32_t random) const {
  const Kind kind = to_->kind;
  if (kind == Kind::boolean) return value_ == 0 ? 0 : 1;
  const long double x = rounded(mode.round, random);
  if (!to_->is_float()) return integer_result(x, mode.saturate);
  if (std::isnan(x)) return kind == Kind::finite ? -0.0L : x;
  if (kind == Kind::e8m0 && x < 0x1p-127L) return mode.saturate && value_ >= 0 ? 0x1p-127L : NAN;
  if (std::fabs(x) <= to_->max) return kind == Kind::fnuz && x == 0 ? 0 : x;
  const bool toward_zero = mode.round == WAVECAST_ROUND_TOWARD_ZERO ||
                           mode.round == WAVECAST_ROUND_ODD ||
                           mode.round == (x < 0 ? WAVECAST_ROUND_UP : WAVECAST_ROUND_DOWN);
  if (mode.saturate || kind == Kind::finite || (toward_zero && std::isfinite(x))) {
    return std::copysign(to_->max, x);
  }
  return kind == Kind::ieee ? std::copysign(INFINITY, x) : NAN;
}

bool Rounding::gives(uint64_t code, Mode mode, uint32_t random) const {
  const long double expected = result(mode, random);
  const long double actual = to_->value(code);
  if (code > to_->mask() || (to_->kind == Kind::boolean && code > 1)) return false;
  if (to_->format == WAVECAST_TF32 && code % 0x2000 != 0) return false;
  if (std::isnan(expected)) return std::isnan(actual);
  return expected == actual && (!to_->is_float() || std::signbit(expected) == std::signbit(actual));
}

uint32_t documented_random(uint64_t seed, uint64_t position) {
  const auto fmix32 = [](uint32_t h) {
    h ^= h >> 16;
    h *= 0x85ebca6b;
    h ^= h >> 13;
    h *= 0xc2b2ae35;
    return h ^ (h >> 16);
  };
  seed += 0x9e3779b97f4a7c15;
  seed ^= seed >> 30;
  seed *= 0xbf58476d1ce4e5b9;
  seed ^= seed >> 27;
  seed *= 0x94d049bb133111eb;
  position += seed ^ (seed >> 31);
  return fmix32(fmix32(position) + (position >> 32));
}

std::vector<uint64_t> test_inputs(const Type& from, const Type& to) {
  std::vector<uint64_t> codes;
  if (from.bits <= 16) {
    codes.resize(from.mask() + 1);
    std::iota(codes.begin(), codes.end(), 0);
    return codes;
  }
  std::mt19937_64 random(from.format * 100 + to.format);
  const auto add_around = [&](long double value) {
    for (const int step : {-1, 0, 1}) {
      codes.push_back((code_near(from, value) + step) & from.mask());
    }
  };
  for (const auto& [value, step] : steps_of(to, random)) {
    for (const long double boundary : {value, value + step / 2}) {
      add_around(boundary);
      add_around(-boundary);
    }
  }
  for (const long double special : {from.max, -from.max, 1.0L * INFINITY, -1.0L * INFINITY}) {
    add_around(special);
  }
  for (int i = 0; i < 4000; ++i) {
    codes.push_back((random() & from.mask()) >> (i % 2 == 0 ? 0 : random() % from.bits));
  }
  return codes;
}

}  // namespace wavecast::test
