#pragma once

#include "tools/cli/convert/plan.h"

namespace wavecast::cli::convert {

// Decides which layers to quantise, and what becomes of the other tensors. It adds the plan's
// steps, but leaves the outputs of those that quantise empty.
void choose_steps(Plan& plan, const ConvertOptions& options);

}  // namespace wavecast::cli::convert
