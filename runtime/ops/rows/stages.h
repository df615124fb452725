// The stages that row ops share.
#pragma once

#include <fmt/format.h>

#include "runtime/codegen/conversions.h"
#include "runtime/op.h"

namespace wavecast::runtime::rows {

using codegen::Graph;
using codegen::Level;
using codegen::literal;
using codegen::Reduction;
using codegen::Value;

// Makes an item return at once if its row is past the last, or past a count of valid rows.
void skip_invalid_rows(const Spec& spec, Graph& graph);

// Adding 0 would change -0, so that adds nothing.
Value add_constant(Graph& graph, Value x, float constant);

// Rounds to x's format, if the spec has stepwise=true.
Value end_step(const Spec& spec, Graph& graph, Value x);

codegen::Rounding result_rounding(const Spec& spec);

// Stores an op's result, or quantises it if the spec has a scheme.
void write_result(const Spec& spec, Graph& graph, Value result);

}  // namespace wavecast::runtime::rows
