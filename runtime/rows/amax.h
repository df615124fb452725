// The stages that find an amax: the largest magnitude among some elements.
#pragma once

#include "runtime/rows/stages.h"

namespace wavecast::runtime::rows {

enum class NanRule : uint8_t { ignored, propagated };

// The amax of each group, tile or row, as `level` says. The result is a float, and may be Inf.
Value find_amax(Graph& graph, const codegen::Numbers& x, Level level,
                NanRule nans = NanRule::ignored);

}  // namespace wavecast::runtime::rows
