// From tensors' shapes and strides to what a kernel needs to find their elements.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "runtime/tensor/tensor.h"
#include "wavecast/index.h"

namespace wavecast::runtime {

constexpr uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

Divisor make_divisor(uint64_t value);

// One offset or stride for each of an op's tensors, in elements.
template <int Tensors>
struct Offsets {
  std::array<i64, Tensors> of;
};

// The sizes and strides of several tensors of one shape. Axis 0 is the one that varies fastest.
template <int Tensors>
struct IndexMap {
  struct Axis {
    uint64_t size;
    Offsets<Tensors> stride;
  };
  int rank;
  std::array<Axis, kMaxAxes> axes;
};

// The order in which a kernel visits elements.
enum class ElementOrder : uint8_t {
  logical,  // by logical index, which stochastic rounding depends on
  any,      // as the output lies in memory, which lets more axes merge
};

bool broadcasts_to(std::span<const int64_t> from, std::span<const int64_t> to);

// The shape that NumPy would broadcast the tensors to. Throws if there is none.
Shape broadcast(std::span<const TensorView> tensors);

// Broadcasts the inputs to the output's shape, and coalesces neighbouring axes wherever every
// tensor can be walked along both with one stride. The output must not be empty. Its strides are at
// index Tensors - 1 of the map, however many inputs there are.
template <int Tensors>
IndexMap<Tensors> map_elements(std::span<const TensorView> inputs, const TensorView& output,
                               ElementOrder order) {
  struct SignedAxis {
    int64_t size;
    Offsets<Tensors> stride;
  };
  const std::span<const int64_t> shape = output.shape();
  std::array<SignedAxis, kMaxRank + 1> axes;
  // Innermost axis first, from index 1. Index 0 is a spare axis of size 1: see keeps_unit_axis.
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
  // Axes of size 1 are dropped. The spare one is kept if no other axis would remain, or if the
  // output has packed rows of one element, since each of those rows owns its byte.
  const bool keeps_unit_axis =
      output.count() == 1 || (output.is_packed() && !output.is_contiguous() && shape.back() == 1);
  const auto first = axes.begin() + (keeps_unit_axis ? 0 : 1);
  const auto end = std::remove_if(axes.begin() + 1, axes.begin() + shape.size() + 1,
                                  [](const SignedAxis& axis) { return axis.size == 1; });
  if (order == ElementOrder::any) {
    std::ranges::sort(first, end, {},
                      [](const SignedAxis& axis) { return std::abs(axis.stride.of[Tensors - 1]); });
  }

  IndexMap<Tensors> map{};
  for (auto next = first; next != end;) {
    SignedAxis merged = *next++;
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
