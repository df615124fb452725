// The NAME=value words that specialise a user's kernel.
#pragma once

#include <vector>

#include "jit/user_source.h"
#include "runtime/spec.h"

namespace wavecast::runtime {

// Each program holds a copy of its source, so there is a limit to what is planned at once.
void check_source_size(uint64_t bytes);

// One for each combination of the comma lists.
std::vector<jit::Program> user_programs(const jit::UserCode& code, const Words& parameters,
                                        const jit::Target& target);

// Each parameter has one value.
jit::Program user_program(const jit::UserCode& code, const Words& parameters,
                          const jit::Target& target);

}  // namespace wavecast::runtime
