// From a call of an elementwise op to a launch of one of its variants.
#pragma once

#include "runtime/elementwise/elementwise.h"
#include "runtime/kernel.h"

namespace wavecast::runtime::elementwise {

// These three functions are part of kEngine: see spec/engine.h.
int pack_lanes(const Op& op, const Signature& signature, size_t variant, const jit::Target& target);
void launch(Kernel& kernel, const wavecast_launch_args& given);
Shape output_shape(const Signature& signature, std::span<const wavecast_tensor> inputs);

// The work items and threads with which the contiguous variant covers `count` elements, in packs of
// `lanes`.
Launch contiguous_launch(const Signature& signature, uint64_t count, int lanes,
                         const jit::Target& target);

}  // namespace wavecast::runtime::elementwise
