// The stages that find, read and prepare scales in memory.
#pragma once

#include "runtime/ops/rows/quantization.h"
#include "runtime/ops/rows/stages.h"

namespace wavecast::runtime::rows {

// Where the current group's scale lies in its row of scales.
Value scale_index(Graph& graph, const Quantization& recipe);

// Scales or zero points that exist already, as an input or a scalar. They are a float for each
// group or row, or Floats if they may change with every column.
Value read_given(Graph& graph, const Quantization& recipe, std::string_view name);

// One scale for the whole tensor, which is given or has been measured.
Value read_global_scale(Graph& graph);
Value read_measured_scale(Graph& graph);

// Where a tensor's measured scale lies.
codegen::Tensor measured_tensor(const Graph& graph);

// Adds what has to be done for every item, valid or not: clearing or finishing a tensor's measured
// scale, and zeroing a tiled layout's padding. Says whether there was any.
bool prepare_scales(Graph& graph, const Quantization& recipe);

}  // namespace wavecast::runtime::rows
