#pragma once

#include "jit/protocol.h"

namespace wavecast::worker {

// Compiles and links a shared object, in the working folder.
jit::Reply clang_compile(const jit::Request& request);

}  // namespace wavecast::worker
