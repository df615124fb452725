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
  [[nodiscard]] long double value(uint64_t code) const;
};

std::span<const Type> all_types();
const Type& type_named(const std::string& name);

struct Mode {
  wavecast_round round;
  bool saturate;
};
std::vector<Mode> all_modes();

// One value on its way to one type, in any mode.
class Rounding {
 public:
  Rounding(long double value, const Type& to);

  [[nodiscard]] long double result(Mode mode, uint32_t random = 0) const;

  // Whether `code` is the result. Any NaN stands for NaN, and zeros differ by sign.
  [[nodiscard]] bool gives(uint64_t code, Mode mode, uint32_t random = 0) const;

 private:
  [[nodiscard]] long double rounded(wavecast_round round, uint32_t random) const;
  [[nodiscard]] long double integer_result(long double whole, bool saturate) const;

  long double value_;
  const Type* to_;
  // Its neighbours, with no upper bound on the exponent, and its place between them, from 0 to 1.
  long double inner_;
  long double outer_;
  long double nearest_;
  long double fraction_ = 0;
};

// The generator that docs/numerics.md describes.
uint32_t documented_random(uint64_t seed, uint64_t position);

// Every code of a type of 16 bits or fewer. Of a wider one: every rounding boundary of `to` with
// its neighbours (a sample of them if `to` is wide too), special values and seeded random codes.
std::vector<uint64_t> test_inputs(const Type& from, const Type& to);

}  // namespace wavecast::test
