// Checks that an op can write its output in any order. The tensors are not empty.
#pragma once

#include "runtime/tensor.h"

namespace wavecast::runtime {

// Addresses of bytes, with `end` past the last.
struct Extent {
  int64_t begin;
  int64_t end;
};

// Axes whose stride is a multiple of `period` bytes are left out. With a period of 0, none is.
Extent extent_of(const TensorView& tensor, int64_t period = 0);

// No two elements may share an address, and packed rows must own their bytes.
void check_writable(const TensorView& output);

// They must share no byte.
void check_apart(const TensorView& other, const TensorView& output);

// They must share no byte, or be the same elements in the same places.
void check_no_overlap(const TensorView& input, const TensorView& output);

}  // namespace wavecast::runtime
