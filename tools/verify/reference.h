// A plain, slow cast, written from the rules in docs/numerics.md. It shares the table of formats
// with the kernels and nothing else. A long double holds every value of every format.
#pragma once

#include <cstdint>

#include "runtime/formats.h"

namespace wavecast::verify {

long double value_of(Dtype dtype, uint64_t code);

// The largest finite value, and the lowest.
long double largest(Dtype dtype);
long double lowest(Dtype dtype);

struct Conversion {
  Dtype from;
  Dtype to;
  Round round;
  bool saturate;

  [[nodiscard]] uint64_t operator()(uint64_t code, uint32_t random = 0) const;
};

// The code for `value`.
uint64_t round_to(Dtype to, long double value, Round round, bool saturate, uint32_t random = 0);

// Equal, or both NaN.
bool same_result(Dtype dtype, uint64_t a, uint64_t b);

// `position` is the offset plus the element's logical index.
uint32_t random_bits(uint64_t seed, uint64_t position);

}  // namespace wavecast::verify
