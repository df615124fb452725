#pragma once

#include "runtime/ops/rows/stages.h"

namespace wavecast::runtime::rows {

// Adds the stages that quantise x, and store its elements and any scales that are computed.
void quantize(const Spec& spec, Graph& graph, const codegen::Numbers& x);

}  // namespace wavecast::runtime::rows
