// From a call's tensors to the strides by which a kernel finds each row of them.
#pragma once

#include "runtime/rows/call.h"

namespace wavecast::runtime::rows {

// A reduction across fewer adjacent columns than this does not use the `columns` variant.
constexpr int64_t kMinColumns = 16;

// Writes the tensors' pointers and strides and the rows' geometry into `arguments`. Returns the
// addressing of the variants that can run the call.
codegen::Addressing resolve_addressing(const RowCall& call, const jit::Target& target,
                                       const codegen::Arguments& arguments);

}  // namespace wavecast::runtime::rows
