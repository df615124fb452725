// From a call of an elementwise op to a launch of one of its variants.
#pragma once

#include "runtime/ops/elementwise.h"

namespace wavecast::runtime::elementwise {

enum class Shapes : uint8_t { equal, broadcast };

void launch(Kernel& kernel, const wavecast_launch_args& call, LaneCount lanes, Shapes shapes);

// For an op that broadcasts, and whose program has lanes_for_math.
void launch_math(Kernel& kernel, const wavecast_launch_args& call);

// The inputs' shapes, broadcast.
Shape output_shape(const Kernel& kernel, std::span<const wavecast_tensor> inputs, size_t index);

}  // namespace wavecast::runtime::elementwise
