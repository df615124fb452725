#include "runtime/ops/rows/scalars.h"

#include <cmath>

#include "jit/error.h"
#include "runtime/arguments.h"

namespace wavecast::runtime::rows {
namespace {

void check_zero_point(float zero, const Plan& plan) {
  const Dtype element = plan.tensors.at(plan.quantizes ? rowwise::kOut : rowwise::kX).dtype;
  const int64_t count = int64_t{1} << format_of(element).bits;
  const int64_t lowest = format_of(element).encoding == Encoding::signed_integer ? -count / 2 : 0;
  const double value = zero;
  if (value != std::floor(value) || value < static_cast<double>(lowest) ||
      value >= static_cast<double>(lowest + count)) {
    reject("zero_point is {}, but for {} it is a whole number from {} to {}", zero,
           name_of(element), lowest, lowest + count - 1);
  }
}

// Only a value can be checked, since a pointer's is on the device.
void check_value(std::string_view name, float value, const Plan& plan) {
  if (name == "zero_point") {
    check_zero_point(value, plan);
  } else if (name == "eps" || name == "ub") {
    if (!(value >= 0)) reject("{} is {}, but has to be 0 or more", name, value);
  } else if (plan.quantizes && (value <= 0 || !std::isfinite(value))) {
    reject("{} is {}, but has to be finite and above 0", name, value);
  }
}

}  // namespace

void set_scalars(const Plan& plan, const wavecast_launch_args& given, rowwise::Args& args) {
  args.eps = {.value = plan.eps};
  args.upper_bound = {.value = plan.upper_bound};
  args.seed = args.offset = {};
  // A kernel that takes tensor_scale or zero_point gets it in every launch.
  for (const wavecast_scalar& scalar : std::span(given.scalars, given.scalar_count)) {
    const std::string_view name = scalar.name;
    if (scalar.type == WAVECAST_SCALAR_COUNTER) {
      (name == "seed" ? args.seed : args.offset) = counter_of(scalar);
      continue;
    }
    const ScalarArg real = real_of(scalar);
    if (real.pointer == nullptr) check_value(name, real.value, plan);
    (name == "eps"          ? args.eps
     : name == "ub"         ? args.upper_bound
     : name == "zero_point" ? args.zero_point
                            : args.tensor_scale) = real;
  }
}

}  // namespace wavecast::runtime::rows
