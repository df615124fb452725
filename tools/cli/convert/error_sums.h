#pragma once

#include <cmath>
#include <stdexcept>

#include "tools/cli/convert/host_ops.h"

namespace wavecast::cli::convert {

// Sums over the elements that are finite in the source.
struct ErrorSums {
  double squared_errors = 0;
  double squared_values = 0;

  ErrorSums& operator+=(const ErrorSums& other) {
    squared_errors += other.squared_errors;
    squared_values += other.squared_values;
    return *this;
  }
  // The 2-norm of the errors, divided by that of the values.
  [[nodiscard]] double relative() const {
    return squared_values > 0 ? std::sqrt(squared_errors / squared_values) : 0;
  }
};

// The text goes after a tensor's name.
struct ValueError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws a ValueError if a finite value is no longer finite or, with `needs_finite`, if a source
// value is not.
ErrorSums measure_error(HostOps& ops, const FloatRows& source, const FloatRows& result,
                        bool needs_finite);

}  // namespace wavecast::cli::convert
