#pragma once

#include "jit/program.h"
#include "runtime/codegen/graph.h"

namespace wavecast::codegen {

// The whole source of a graph. `name` is part of the kernel's symbol, and `spec` of its label.
jit::Program write_program(Graph& graph, std::string_view name, std::string_view spec);

}  // namespace wavecast::codegen
