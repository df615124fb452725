// The checks of `verify library`: the device library, compiled into users' kernels.
#pragma once

#include "tools/verify/check.h"

namespace wavecast::verify {

std::vector<Check> warp_checks();
std::vector<Check> memory_checks();
std::vector<Check> familiar_checks();
std::vector<Check> stand_in_checks();
std::vector<Check> c_math_checks();
std::vector<Check> intrinsic_checks();
std::vector<Check> small_float_checks();
std::vector<Check> reciprocal_checks();

}  // namespace wavecast::verify
