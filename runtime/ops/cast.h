#pragma once

#include "runtime/ops/elementwise.h"

namespace wavecast::runtime::cast {

using enum elementwise::KeyIndex;
using elementwise::output_bits;
using elementwise::rounding;
using elementwise::saturates;

extern const Op kOp;

// The spec that these tensors need, with no rounding or saturation chosen yet.
Spec spec_for(const TensorView& input, const TensorView& output);

int input_bits(const Spec& spec);

}  // namespace wavecast::runtime::cast
