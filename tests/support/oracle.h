// Expected results, from MPFR and a table of the formats that shares nothing with the library.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wavecast/wavecast.h"

namespace wavecast::test {

enum class Kind : uint8_t { ieee, fn, fnuz, finite, e8m0, signed_int, unsigned_int, boolean };

struct Type {
  const char* name;
  wavecast_format format;
  Kind kind;
  int bits;
  long double max;
  int mantissa_bits = 0;
  int bias = 0;

  [[nodiscard]] bool is_float() const { return bias != 0; }
  [[nodiscard]] uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }
  // Decodes a bit pattern.
  [[nodiscard]] long double value(uint64_t code) const;
};

std::span<const Type> all_types();
const Type& type_named(const std::string& name);

struct Mode {
  wavecast_round round;
  bool saturate;
};
std::vector<Mode> all_modes();

// The correctly rounded conversion of one value to one type, in each mode. `random` is the 32
// random bits of stochastic rounding.
class Rounding {
 public:
  Rounding(long double value, const Type& to);

  [[nodiscard]] long double result(Mode mode, uint32_t random = 0) const;

  // Whether `code` is the result. Any NaN matches a NaN, but -0 does not match 0.
  [[nodiscard]] bool gives(uint64_t code, Mode mode, uint32_t random = 0) const;

 private:
  [[nodiscard]] long double rounded(wavecast_round round, uint32_t random) const;
  [[nodiscard]] long double integer_result(long double whole, bool saturate) const;

  long double value_;
  const Type* to_;
  // The value rounded toward zero, away from zero and to nearest even, with no upper bound on the
  // exponent.
  long double toward_zero_;
  long double away_from_zero_;
  long double nearest_;
  long double fraction_ = 0;  // where the value lies between the first two, from 0 to 1
};

// The random bits of stochastic rounding, as docs/numerics.md defines them.
uint32_t documented_random(uint64_t seed, uint64_t position);

// Codes of `from` on which to test a cast: all of them if it has 16 bits or fewer. Otherwise, each
// rounding boundary of `to` with its neighbours (a sample if `to` is wide too), special values and
// seeded random codes.
std::vector<uint64_t> test_inputs(const Type& from, const Type& to);

}  // namespace wavecast::test
