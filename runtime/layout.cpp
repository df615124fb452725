#include "runtime/layout.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "jit/error.h"

namespace wavecast::runtime {

Divisor make_divisor(uint64_t value) {
  const auto shift = static_cast<u32>(std::bit_width(value - 1));
  const __uint128_t power = __uint128_t{1} << (63 + shift);
  return {
      .value = value, .multiplier = static_cast<u64>((power + value - 1) / value), .shift = shift};
}

IndexMap<2> map_elements(const TensorView& input, const TensorView& output, Order order) {
  struct Axis {
    int64_t size;
    Offsets<2> stride;
  };
  const Strides in = input.strides();
  const Strides out = output.strides();
  const std::span<const int64_t> shape = output.shape();

  std::array<Axis, kMaxRank + 1> axes{};
  size_t rank = 0;
  // A packed row of one element has its byte to itself, so it stays the innermost axis.
  if (output.count() == 1 || (output.is_packed() && !output.is_contiguous() && shape.back() == 1)) {
    axes.at(rank++) = {.size = 1, .stride = {{1, 1}}};
  }
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] > 1) {
      axes.at(rank++) = {.size = shape[axis], .stride = {{in.at(axis), out.at(axis)}}};
    }
  }
  if (order == Order::any) {
    std::ranges::sort(std::span(axes).first(rank), {},
                      [](const Axis& axis) { return std::abs(axis.stride.of[1]); });
  }

  IndexMap<2> map{};
  for (size_t next = 0; next < rank;) {
    Axis merged = axes.at(next++);
    while (next < rank && axes.at(next).stride.of[0] == merged.stride.of[0] * merged.size &&
           axes.at(next).stride.of[1] == merged.stride.of[1] * merged.size) {
      merged.size *= axes.at(next++).size;
    }
    if (map.rank == kMaxAxes) {
      reject("the strides leave more than {} axes that cannot be merged: make a tensor contiguous",
             kMaxAxes);
    }
    map.axes[map.rank++] = {.size = make_divisor(merged.size), .stride = merged.stride};
  }
  return map;
}

bool has_aligned_runs(const IndexMap<2>& map, int which, const TensorView& tensor, int alignment) {
  bool aligned = map.axes[0].stride.of[which] == 1 && tensor.is_aligned(alignment);
  for (int axis = 1; axis < map.rank; ++axis) {
    aligned &= map.axes[axis].stride.of[which] * tensor.bits() % (int64_t{alignment} * 8) == 0;
  }
  return aligned;
}

}  // namespace wavecast::runtime
