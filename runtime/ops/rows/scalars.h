// The scalars of a launch of a row op.
#pragma once

#include "runtime/ops/rows/plan.h"

namespace wavecast::runtime::rows {

// Checks those that are given, and gives the others their defaults.
void set_scalars(const Plan& plan, const wavecast_launch_args& given, rowwise::Args& args);

}  // namespace wavecast::runtime::rows
