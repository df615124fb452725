// The checks of a row op, at sizes that are bearable when the CPU runs kernels lane by lane.
#pragma once

#include "tools/verify/check.h"

namespace wavecast::verify::rows {

std::vector<Check> row_checks(const runtime::Spec& spec);

}  // namespace wavecast::verify::rows
