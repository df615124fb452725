// From a call of an elementwise op to a launch of one of its variants.
#pragma once

#include "runtime/kernel.h"
#include "runtime/ops/elementwise.h"

namespace wavecast::runtime::elementwise {

// In these two, the counts of tensors and the names of scalars have been checked.
void launch(Kernel& kernel, const wavecast_launch_args& given);
// The inputs' shapes, broadcast.
Shape output_shape(const Signature& signature, std::span<const wavecast_tensor> inputs);

// The items and threads of the contiguous variant, whose packs have so many lanes.
Launch contiguous_launch(const Signature& signature, uint64_t count, int lanes,
                         const jit::Target& target);

}  // namespace wavecast::runtime::elementwise
