// The cast op's keys, for wavecast_cast and the tools.
#pragma once

#include "runtime/elementwise/elementwise.h"

namespace wavecast::runtime::cast {

using enum elementwise::KeyIndex;
using elementwise::output_bits;
using elementwise::rounding;
using elementwise::saturates;

// A partial spec with these tensors' formats and packing, and no round= or saturate= yet.
Spec spec_for(const TensorView& input, const TensorView& output);

// The bits that an input element takes in memory.
int input_bits(const Spec& spec);

}  // namespace wavecast::runtime::cast
