// A reduction down columns, cut into items. kernels_src/wavecast/stages/columns.h says what they
// are.
#pragma once

#include "runtime/ops/rows/shapes.h"

namespace wavecast::runtime::rows {

// What lets a contiguous x keep the whole device busy.
size_t workspace_for_columns(const Plan& plan, const Shapes& shapes, const jit::Target& target);

// For the first launch. x's elements have `bits` bits. The workspace is used if it helps and fits.
void cut_columns(const codegen::Arguments& arguments, int bits, std::span<std::byte> workspace,
                 const jit::Target& target);

// For the second launch, if the first had a workspace.
void cut_for_merging(const codegen::Arguments& arguments);

}  // namespace wavecast::runtime::rows
