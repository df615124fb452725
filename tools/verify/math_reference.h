// The math functions, from the C library and the rules in docs/numerics.md.
#pragma once

#include <array>
#include <string_view>

#include "runtime/tensor/formats.h"

namespace wavecast::verify {

// One function, on operands that are f32 values. The result rounds to any format of up to 32 bits
// as the exact result would, because it lies on a rounding boundary only where the exact result
// does. Real is long double, or double for the exhaustive checks, which need the speed.
template <class Real>
class MathReference {
 public:
  using Operands = std::array<Real, 3>;

  // The rounding mode decides the sign of x - x.
  MathReference(std::string_view name, Round round);

  Real operator()(const Operands& x) const { return function_(x[0], x[1], x[2]); }

 private:
  Real (*function_)(Real, Real, Real);
};

// Whether an f32 result of this function need only be within 1 ulp.
bool is_approximate_in_f32(std::string_view name);

// The error of `result`, in f32 ulps at the magnitude of `exact`. Inf counts as 2^128.
double ulps_of_f32(double result, double exact);

}  // namespace wavecast::verify
