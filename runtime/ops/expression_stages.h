#pragma once

#include <span>

#include "runtime/codegen/graph.h"
#include "runtime/ops/expression.h"

namespace wavecast::runtime {

// Adds the expression's steps, in f32. `inputs` are Floats, in the order of its own.
codegen::Value expression_stages(codegen::Graph& graph, const Expression& expression,
                                 std::span<const codegen::Value> inputs);

}  // namespace wavecast::runtime
