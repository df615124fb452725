// Expected results of the math functions, from MPFR.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace wavecast::test {

using Operands = std::array<long double, 3>;

// The exact result, rounded to odd at 64 bits, so that it rounds to any format as the exact one
// does. `down` gives x - x the sign that it has when rounding down.
long double exact_result(const std::string& function, const Operands& x, bool down = false);

// The names of the functions that take `arity` operands: 1, 2 or 3.
const std::vector<std::string>& functions_of(int arity);

bool is_comparison(const std::string& function);

// Whether an f32 result may be either neighbour of the exact one.
bool may_be_one_ulp_off(const std::string& function);

}  // namespace wavecast::test
