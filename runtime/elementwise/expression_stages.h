#pragma once

#include <span>

#include "runtime/codegen/graph.h"
#include "runtime/elementwise/expression.h"

namespace wavecast::runtime {

// Adds the expression's steps to the graph, in f32, and returns the result. `inputs` are Floats, in
// the order of Expression::inputs.
codegen::Value expression_stages(codegen::Graph& graph, const Expression& expression,
                                 std::span<const codegen::Value> inputs);

}  // namespace wavecast::runtime
