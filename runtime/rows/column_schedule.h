// Divides a reduction down columns into work items. kernels_src/wavecast/stages/columns.h explains
// blocks and slices.
#pragma once

#include "runtime/rows/shapes.h"

namespace wavecast::runtime::rows {

// The bytes of workspace with which a reduction of a contiguous x can keep the whole device busy.
size_t workspace_for_columns(const RowPlan& plan, const Shapes& shapes, const jit::Target& target);

// Sets the geometry of the first launch. `bits` is the width of x's elements. The workspace is used
// if it helps and is large enough.
void split_columns(const codegen::Arguments& arguments, int bits, std::span<std::byte> workspace,
                   const jit::Target& target);

// Sets the geometry of the second launch, which merges the partial results in the workspace.
void split_for_merging(const codegen::Arguments& arguments);

}  // namespace wavecast::runtime::rows
