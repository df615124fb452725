#include "runtime/overlap.h"

#include <algorithm>
#include <cstdlib>

#include "jit/error.h"

namespace wavecast::runtime {

Extent extent_of(const TensorView& tensor, int64_t period) {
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

// Whether they keep to different parts of every `period` bytes, as two slices of one matrix do.
bool interleave(const TensorView& a, const TensorView& b, int64_t period) {
  const Extent first = extent_of(a, period);
  const Extent second = extent_of(b, period);
  const int64_t gap = ((second.begin - first.begin) % period + period) % period;
  return gap >= first.end - first.begin && gap + (second.end - second.begin) <= period;
}

// Whether a step is longer than all that the axes with steps no longer cover, `skipped` aside.
bool steps_over(int64_t step, const TensorView& tensor, size_t skipped, int64_t covered) {
  const Strides strides = tensor.strides();
  for (size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    const int64_t other = std::abs(strides.at(axis));
    if (axis != skipped && other <= step) covered += other * (tensor.shape()[axis] - 1);
  }
  return step > covered;
}

// Whether they are laid out alike, and together make a tensor that does not overlap itself.
bool stack_up(const TensorView& a, const TensorView& b) {
  const Strides strides = a.strides();
  const int64_t bits = std::abs(b.data() - a.data()) * 8;
  if (a.is_packed() || a.bits() != b.bits() || bits % a.bits() != 0 ||
      !std::ranges::equal(a.shape(), b.shape()) || strides != b.strides()) {
    return false;
  }
  const int64_t distance = bits / a.bits();
  for (size_t axis = 0; axis < a.shape().size(); ++axis) {
    const int64_t step = std::abs(strides.at(axis));
    if (a.shape()[axis] > 1 && !steps_over(step, a, axis, distance <= step ? distance : 0)) {
      return false;
    }
  }
  return steps_over(distance, a, kMaxRank, 0);
}

bool are_apart(const TensorView& a, const TensorView& b) {
  const Extent first = extent_of(a);
  const Extent second = extent_of(b);
  if (first.end <= second.begin || second.end <= first.begin) return true;
  for (const TensorView* tensor : {&b, &a}) {
    for (const int64_t stride : tensor->strides()) {
      const int64_t period = std::abs(stride) * tensor->bits() / 8;
      if (period != 0 && interleave(a, b, period)) return true;
    }
  }
  return stack_up(a, b);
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
    if (shape[axis] > 1 && !steps_over(std::abs(strides.at(axis)), output, axis, 0)) {
      reject(
          "the {} may overlap itself, through stride {} on axis {} of shape {}: give each element "
          "its own place",
          output.role(), strides.at(axis), axis, output.shape_text());
    }
  }
}

void check_apart(const TensorView& other, const TensorView& output) {
  if (!are_apart(other, output)) {
    reject("the {} overlaps the {}: use separate memory", output.role(), other.role());
  }
}

void check_no_overlap(const TensorView& input, const TensorView& output) {
  const bool in_place = input.data() == output.data() && input.skip() == 0 &&
                        input.bits() == output.bits() &&
                        input.strides_at_rank(output.shape().size()) == output.strides();
  if (in_place || are_apart(input, output)) return;
  reject(
      "the {} overlaps the {}: use separate memory, or to work in place the same address, element "
      "width and strides",
      output.role(), input.role());
}

}  // namespace wavecast::runtime
