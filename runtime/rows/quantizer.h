#pragma once

#include "runtime/rows/stages.h"

namespace wavecast::runtime::rows {

// Adds the stages that quantise x, and that store the elements and any computed scales.
void quantize(const Spec& spec, Graph& graph, const codegen::Numbers& x);

}  // namespace wavecast::runtime::rows
