// From tensors' shapes and strides to what a kernel needs to find their elements.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "jit/error.h"
#include "runtime/tensor.h"
#include "wavecast/index.h"

namespace wavecast::runtime {

constexpr uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

Divisor make_divisor(uint64_t value);

// One number for each of an op's tensors, in elements.
template <int Tensors>
struct Offsets {
  std::array<i64, Tensors> of;
};

// Tensors of one shape. Axis 0 is the one that varies fastest.
template <int Tensors>
struct IndexMap {
  struct Axis {
    uint64_t size;
    Offsets<Tensors> stride;
  };
  int rank;
  std::array<Axis, kMaxAxes> axes;
};

enum class Order : uint8_t {
  logical,  // the kernel's index is the element's logical index
  any,      // the order of the output in memory, which merges more axes
};

bool broadcasts_to(std::span<const int64_t> from, std::span<const int64_t> to);

// The shape that NumPy would broadcast them to.
Shape broadcast(std::span<const TensorView> tensors);

// Merges every pair of axes that all the tensors walk as one. The output is not empty, and has the
// last place in the map. The inputs are broadcast to its shape.
template <int Tensors>
IndexMap<Tensors> map_elements(std::span<const TensorView> inputs, const TensorView& output,
                               Order order) {
  struct Axis {
    int64_t size;
    Offsets<Tensors> stride;
  };
  const std::span<const int64_t> shape = output.shape();
  std::array<Axis, kMaxRank + 1> axes;
  // The innermost axis comes first. Place 0 is for an axis of size 1, in case that is needed.
  for (size_t axis = 0; axis <= shape.size(); ++axis) {
    axes.at(axis) = {.size = axis == 0 ? 1 : shape[shape.size() - axis], .stride = {}};
  }
  for (size_t t = 0; t <= inputs.size(); ++t) {
    const size_t place = t < inputs.size() ? t : Tensors - 1;
    const Strides strides = (t < inputs.size() ? inputs[t] : output).strides_at_rank(shape.size());
    axes[0].stride.of[place] = 1;
    for (size_t axis = 1; axis <= shape.size(); ++axis) {
      axes.at(axis).stride.of[place] = strides.at(shape.size() - axis);
    }
  }
  // A packed row of one element has its byte to itself, so it stays the innermost axis.
  const bool keeps_one =
      output.count() == 1 || (output.is_packed() && !output.is_contiguous() && shape.back() == 1);
  const auto first = axes.begin() + (keeps_one ? 0 : 1);
  const auto end = std::remove_if(axes.begin() + 1, axes.begin() + shape.size() + 1,
                                  [](const Axis& axis) { return axis.size == 1; });
  if (order == Order::any) {
    std::ranges::sort(first, end, {},
                      [](const Axis& axis) { return std::abs(axis.stride.of[Tensors - 1]); });
  }

  IndexMap<Tensors> map{};
  for (auto next = first; next != end;) {
    Axis merged = *next++;
    const auto continues = [&](int64_t inner, int64_t outer) {
      return outer == inner * merged.size;
    };
    while (next != end && std::ranges::equal(merged.stride.of, next->stride.of, continues)) {
      merged.size *= next++->size;
    }
    if (map.rank == kMaxAxes) {
      reject("the strides leave more than {} axes that cannot be merged: make a tensor contiguous",
             kMaxAxes);
    }
    map.axes[map.rank++] = {.size = static_cast<uint64_t>(merged.size), .stride = merged.stride};
  }
  return map;
}

}  // namespace wavecast::runtime
