// The shapes of a row op's tensors, which follow from x's.
#pragma once

#include "runtime/ops/rows/plan.h"

namespace wavecast::runtime::rows {

struct Shapes {
  Shape values;  // those that the op works out, before any reduction; it has an axis at least
  size_t axis;   // of those, along which rows run
  uint64_t width;
  uint64_t rows = 1;
  Shape result;
  Shape scales;
  size_t scale_axis;              // for scheme=axis or scheme=group
  uint64_t adjacent_columns = 0;  // of x, that a `reduce` could take together

  Shapes(const Plan& plan, const TensorView& x);

  [[nodiscard]] Shape of_output(ShapeRule rule) const;
};

// Neighbouring axes, from `first` to before `end`, that a reduction along another can walk as one.
struct ColumnAxes {
  size_t first;
  size_t end;
  uint64_t width;
};

// The innermost axes other than the reduced one, as far as they are dense in all these tensors.
ColumnAxes dense_column_axes(const Shapes& shapes, std::span<const Strides> strides);

}  // namespace wavecast::runtime::rows
