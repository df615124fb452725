// Decoding and rounding, written plainly from the rules in docs/numerics.md. Only the table of
// formats is shared with the kernels. A long double holds every value of every format.
#pragma once

#include <cstdint>

#include "runtime/tensor/formats.h"

namespace wavecast::verify {

long double value_of(Dtype dtype, uint64_t code);

// The largest finite value, and the lowest.
long double largest(Dtype dtype);
long double lowest(Dtype dtype);

// The reference of one cast.
struct Conversion {
  Dtype from;
  Dtype to;
  Round round;
  bool saturate;

  [[nodiscard]] uint64_t operator()(uint64_t code, uint32_t random = 0) const;
};

// Rounds `value` once, and returns its code. Only stochastic rounding reads `random`.
uint64_t round_to(Dtype to, long double value, Round round, bool saturate, uint32_t random = 0);

// The same, but returns the value of that code.
inline long double rounded_to(Dtype to, long double value, Round round, bool saturate,
                              uint32_t random = 0) {
  return value_of(to, round_to(to, value, round, saturate, random));
}

// Whether two codes are equal, or both NaN.
bool same_result(Dtype dtype, uint64_t a, uint64_t b);

// The codes that one element of an output may have: those whose values lie from `low` to `high`.
struct AllowedCodes {
  uint64_t low = 0;
  uint64_t high = 0;
  bool is_written = false;  // if false, the kernel must leave the element as it was

  static AllowedCodes only(uint64_t code) { return {code, code, true}; }

  // If just one end is NaN, the element may overflow to NaN, and has no bound on that side.
  [[nodiscard]] bool allows(Dtype dtype, uint64_t code) const;
};

// The bits that stochastic rounding uses. `position` is the offset plus the element's logical
// index.
uint32_t random_bits(uint64_t seed, uint64_t position);

}  // namespace wavecast::verify
