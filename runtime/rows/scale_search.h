// The stages of search=, which tries several scales for each group, and keeps the one whose
// elements have the least squared error.
#pragma once

#include <functional>

#include "runtime/rows/quantization.h"
#include "runtime/rows/stages.h"

namespace wavecast::runtime::rows {

// The scales to try, counted in steps from the usual scale. A scheme decides what a step is.
struct SearchWindow {
  int below;
  int above;
};

// One scale of a group.
struct ScaleTrial {
  Value factor;          // elements are x times this, rounded
  Value relative_scale;  // the scale divided by the usual scale
  std::optional<Value> zero_point;
};

// Returns the steps to the best scale of each group of `x`. `trial_at` adds the stages that make
// the scale at a number of steps, which is an i32.
Value search_scale(const Spec& spec, Graph& graph, Value x, SearchWindow window,
                   const std::function<ScaleTrial(Value steps)>& trial_at);

}  // namespace wavecast::runtime::rows
