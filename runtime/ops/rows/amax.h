// The stages that find a largest magnitude.
#pragma once

#include "runtime/ops/rows/stages.h"

namespace wavecast::runtime::rows {

enum class NanRule : uint8_t { ignored, wins };

// Over each group, tile or row, as `level` says. The result is a float, and may be Inf.
Value find_amax(Graph& graph, const codegen::Numbers& x, Level level,
                NanRule nans = NanRule::ignored);

}  // namespace wavecast::runtime::rows
