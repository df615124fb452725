// From a call's tensors to the strides by which a kernel finds each row of them.
#pragma once

#include "runtime/ops/rows/call.h"

namespace wavecast::runtime::rows {

// Fewer adjacent columns than this are reduced as rows are.
constexpr int64_t kFewestColumns = 16;

// Fills in the tensors, the rows and their axes, and says what a kernel may assume about them.
codegen::Addressing address(const Call& call, const jit::Target& target,
                            const codegen::Arguments& arguments);

}  // namespace wavecast::runtime::rows
