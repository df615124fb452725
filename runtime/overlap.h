// Checks that an op can write its output in any order. The tensors are not empty.
#pragma once

#include "runtime/tensor.h"

namespace wavecast::runtime {

// No two elements may share an address, and packed rows must own their bytes.
void check_writable(const TensorView& output);

// They must share no byte.
void check_apart(const TensorView& other, const TensorView& output);

// They must share no byte, or be the same elements in the same places.
void check_no_overlap(const TensorView& input, const TensorView& output);

}  // namespace wavecast::runtime
