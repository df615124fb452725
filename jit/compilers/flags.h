// The options that each compiler is given.
#pragma once

#include <string>
#include <vector>

#include "jit/compilers/compiler.h"
#include "jit/program.h"

namespace wavecast::jit {

// The flags that decide what the code computes. Every compiler for the target gets these, and they
// are part of the cache key.
std::vector<std::string> semantic_flags(const Program& program, const Target& target);

// The whole command line: semantic_flags, then this compiler's own flags for the target and for
// compile speed. Clang's are for `clang -cc1`.
std::vector<std::string> compiler_flags(const Compiler& compiler, const Program& program,
                                        const Target& target, int code_object_version);

std::string llvm_triple(const Target& target);
std::string llvm_cpu(const Target& target);
std::vector<std::string> llvm_features(const Target& target);

}  // namespace wavecast::jit
