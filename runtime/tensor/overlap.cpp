#include "runtime/tensor/overlap.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"

namespace wavecast::runtime {

ByteRange byte_range_of(const TensorView& tensor, int64_t period) {
  int64_t lowest = tensor.skip();
  int64_t highest = tensor.skip();
  if (tensor.is_contiguous() && period == 0) {
    highest += static_cast<int64_t>(tensor.count()) - 1;
  } else {
    const Strides strides = tensor.strides();
    for (size_t axis = 0; axis < tensor.shape().size(); ++axis) {
      const int64_t stride = strides.at(axis);
      if (period != 0 && stride * tensor.bits() % (period * 8) == 0) continue;
      (stride < 0 ? lowest : highest) += stride * (tensor.shape()[axis] - 1);
    }
  }
  const auto base = reinterpret_cast<int64_t>(tensor.data());
  return {.begin = base + ((lowest * tensor.bits()) >> 3),
          .end = base + (((highest + 1) * tensor.bits() + 7) >> 3)};
}

namespace {

// True if the tensors keep to separate parts of every `period` bytes, as two column slices of one
// matrix do.
bool interleave(const TensorView& a, const TensorView& b, int64_t period) {
  const ByteRange first = byte_range_of(a, period);
  const ByteRange second = byte_range_of(b, period);
  const int64_t gap = ((second.begin - first.begin) % period + period) % period;
  return gap >= first.end - first.begin && gap + (second.end - second.begin) <= period;
}

// True if `step` exceeds `covered` plus the extents of all axes whose strides are no larger,
// leaving out the axis `skipped`. If that holds for every axis, no two elements share an address.
bool exceeds_inner_extent(int64_t step, const TensorView& tensor, size_t skipped, int64_t covered) {
  const Strides strides = tensor.strides();
  for (size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    const int64_t other = std::abs(strides.at(axis));
    if (axis != skipped && other <= step) covered += other * (tensor.shape()[axis] - 1);
  }
  return step > covered;
}

// True if the tensors have the same shape and strides, and stacking them along a new axis, whose
// stride is the distance between them, gives a tensor that does not overlap itself.
bool stack_without_overlap(const TensorView& a, const TensorView& b) {
  const Strides strides = a.strides();
  const int64_t bits = std::abs(b.data() - a.data()) * 8;
  if (a.is_packed() || a.bits() != b.bits() || bits % a.bits() != 0 ||
      !std::ranges::equal(a.shape(), b.shape()) || strides != b.strides()) {
    return false;
  }
  const int64_t distance = bits / a.bits();
  for (size_t axis = 0; axis < a.shape().size(); ++axis) {
    const int64_t step = std::abs(strides.at(axis));
    if (a.shape()[axis] > 1 &&
        !exceeds_inner_extent(step, a, axis, distance <= step ? distance : 0)) {
      return false;
    }
  }
  return exceeds_inner_extent(distance, a, kMaxRank, 0);
}

// Conservative: false means only that the tensors could not be shown to share no byte.
bool are_disjoint(const TensorView& a, const TensorView& b) {
  const ByteRange first = byte_range_of(a);
  const ByteRange second = byte_range_of(b);
  if (first.end <= second.begin || second.end <= first.begin) return true;
  for (const TensorView* tensor : {&b, &a}) {
    for (const int64_t stride : tensor->strides()) {
      const int64_t period = std::abs(stride) * tensor->bits() / 8;
      if (period != 0 && interleave(a, b, period)) return true;
    }
  }
  return stack_without_overlap(a, b);
}

void check_packed_rows(const TensorView& output, const Strides& strides) {
  const size_t last = output.shape().size() - 1;
  bool valid = output.shape()[last] == 1 || strides.at(last) == 1;
  for (size_t axis = 0; axis < last; ++axis) valid &= strides.at(axis) * output.bits() % 8 == 0;
  if (!valid) {
    reject("a packed {} must be contiguous, or have rows of stride 1 that each start on a byte",
           output.role());
  }
}

}  // namespace

void check_writable(const TensorView& output) {
  if (output.skip() != 0) {
    reject("a packed {} must start on a byte, but its offset is inside one", output.role());
  }
  if (output.is_contiguous()) return;
  const Strides strides = output.strides();
  if (output.is_packed()) check_packed_rows(output, strides);
  const std::span<const int64_t> shape = output.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && !exceeds_inner_extent(std::abs(strides.at(axis)), output, axis, 0)) {
      reject(
          "the {} may overlap itself, through stride {} on axis {} of shape {}: give each element "
          "its own place",
          output.role(), strides.at(axis), axis, output.shape_text());
    }
  }
}

void check_disjoint(const TensorView& other, const TensorView& output) {
  if (!are_disjoint(other, output)) {
    reject("the {} overlaps the {}: use separate memory", output.role(), other.role());
  }
}

void check_disjoint_or_in_place(const TensorView& input, const TensorView& output) {
  const bool in_place = input.data() == output.data() && input.skip() == 0 &&
                        input.bits() == output.bits() &&
                        input.strides_at_rank(output.shape().size()) == output.strides();
  if (in_place || are_disjoint(input, output)) return;
  reject(
      "the {} overlaps the {}: use separate memory, or to work in place the same address, element "
      "width and strides",
      output.role(), input.role());
}

}  // namespace wavecast::runtime
