// The stages that locate, read and initialise scales in memory.
#pragma once

#include "runtime/rows/quantization.h"
#include "runtime/rows/stages.h"

namespace wavecast::runtime::rows {

// The index of the current group's scale in its row of scales.
Value scale_index(Graph& graph, const Quantization& quantization);

// Reads given scales or zero points, from the input or scalar called `name`. The result is one
// float for each group or row, or Floats if it may change with every column.
Value read_given(Graph& graph, const Quantization& quantization, std::string_view name);

// NVFP4's global scale, whether it is given or computed. It is 1 if the other scales are given
// and the spec has global_scale=none.
Value read_global_scale(Graph& graph);
// The scale that an earlier launch computed from the whole tensor's amax.
Value read_tensor_scale(Graph& graph);

// The output that holds the scale computed from the whole tensor's amax.
codegen::Tensor tensor_scale_output(const Graph& graph);

// Adds the prologue that runs even for rows that are skipped: it zeroes or finishes the scale of
// the whole tensor, and zeroes a tiled layout's padding. Returns true if there is such padding, in
// which case the launch has work items beyond the last row.
bool prepare_scales(Graph& graph, const Quantization& quantization);

}  // namespace wavecast::runtime::rows
