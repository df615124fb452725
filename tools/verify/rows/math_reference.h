// The row ops that do not quantise, in f64, with the error bounds of docs/numerics.md.
#pragma once

#include "tools/verify/rows/problem.h"

namespace wavecast::verify::rows {

Expectations expect_rounded(const runtime::Spec& spec, const Problem& problem);

}  // namespace wavecast::verify::rows
