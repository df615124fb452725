// From tensors' shapes and strides to what a kernel needs to find their elements.
#pragma once

#include "runtime/tensor.h"
#include "wavecast/index.h"

namespace wavecast::runtime {

Divisor make_divisor(uint64_t value);

enum class Order : uint8_t {
  logical,  // the kernel's index is the element's logical index
  any,      // the order of the output in memory, which merges more axes
};

// Merges every pair of axes that both tensors walk as one. They have one shape and are not empty.
IndexMap<2> map_elements(const TensorView& input, const TensorView& output, Order order);

// Whether each run of axis 0 of tensor `which` has unit stride and starts on `alignment` bytes.
bool has_aligned_runs(const IndexMap<2>& map, int which, const TensorView& tensor, int alignment);

}  // namespace wavecast::runtime
