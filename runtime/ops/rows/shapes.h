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
  size_t scale_axis;  // for scheme=axis or scheme=group

  Shapes(const Plan& plan, const TensorView& x);
};

}  // namespace wavecast::runtime::rows
