// Wraps an emitter's output in the includes, argument struct and entry point of a whole kernel.
#pragma once

#include "jit/program.h"
#include "runtime/codegen/graph.h"

namespace wavecast::codegen {

// `name` becomes part of the kernel's symbol, and `spec` part of the program's label.
jit::Program write_program(Graph& graph, std::string_view name, std::string_view spec);

}  // namespace wavecast::codegen
