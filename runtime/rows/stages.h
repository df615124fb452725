// The stages that row ops share.
#pragma once

#include <fmt/format.h>

#include "runtime/codegen/conversions.h"
#include "runtime/spec/op.h"

namespace wavecast::runtime::rows {

using codegen::Graph;
using codegen::Level;
using codegen::literal;
using codegen::Reduction;
using codegen::Value;

// For the engine: makes a work item return at once if its row is past the last, or past the count
// in valid_rows.
void skip_invalid_rows(const Spec& spec, Graph& graph);

// x + constant. A constant of 0 adds no stage, since -0 + 0 would be +0.
Value add_constant(Graph& graph, Value x, float constant);

// Rounds a value to the format from= if the spec has stepwise=true, and otherwise returns it as is.
Value round_if_stepwise(const Spec& spec, Graph& graph, Value x);

// The spec's round= and saturate=, or their defaults.
codegen::Rounding result_rounding(const Spec& spec);

// Rounds and stores an op's result, or quantises it if the spec has a scheme.
void write_result(const Spec& spec, Graph& graph, Value result);

}  // namespace wavecast::runtime::rows
