// Aliasing checks, which let an op write its output in any order. Each throws INVALID_ARGUMENT on
// failure. The tensors must not be empty.
#pragma once

#include "runtime/tensor/tensor.h"

namespace wavecast::runtime {

// The addresses from `begin` up to, but not including, `end`.
struct ByteRange {
  int64_t begin;
  int64_t end;
};

// The bytes that the tensor spans. A `period` other than 0 leaves out the axes whose stride is a
// multiple of that many bytes.
ByteRange byte_range_of(const TensorView& tensor, int64_t period = 0);

// No two elements may share an address, and no two rows of a strided packed tensor a byte.
void check_writable(const TensorView& output);

// The two tensors must share no byte.
void check_disjoint(const TensorView& other, const TensorView& output);

// The two tensors must share no byte, or have each element at the same address.
void check_disjoint_or_in_place(const TensorView& input, const TensorView& output);

}  // namespace wavecast::runtime
