// The NAME=value words that specialise a user's kernel.
#pragma once

#include <vector>

#include "jit/user/user_source.h"
#include "runtime/spec/spec.h"

namespace wavecast::runtime {

// Throws if `bytes` is more source than may be held at once. Each program has its own copy.
void check_source_size(uint64_t bytes);

// Returns one program for each combination of the values in the parameters' comma lists.
std::vector<jit::Program> user_programs(const jit::UserCode& code, const Words& parameters,
                                        const jit::Target& target);

// Throws if a parameter has more than one value.
jit::Program user_program(const jit::UserCode& code, const Words& parameters,
                          const jit::Target& target);

}  // namespace wavecast::runtime
