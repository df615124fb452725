// From a call's tensors to the strides by which a kernel finds each row of them.
#pragma once

#include "runtime/ops/rows/call.h"

namespace wavecast::runtime::rows {

// Fills in the tensors, the rows and their axes, and picks the variant that can take them.
rowwise::Form address(const Call& call, const jit::Target& target, rowwise::Args& args);

}  // namespace wavecast::runtime::rows
