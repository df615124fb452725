// The entry point and memory facts of an op's kernel on the CPU. Each target has a header with the
// same names, which are documented here.
#ifndef WAVECAST_STAGES_TARGET_CPU_H
#define WAVECAST_STAGES_TARGET_CPU_H

#include "wavecast/stages/target/clang_vectors.h"
#include "wavecast/stages/target/no_hints.h"
#include "wavecast/target/cpu_base.h"

// The entry point, which calls the generated function `run`. On a GPU a workgroup has up to
// `threads` threads, and `run` also gets the workgroup's index and the thread's.
#define WAVECAST_OP_KERNEL(name, threads) \
  extern "C" void name(const Args* args, Range range) { run(*args, range); }

namespace wavecast::stages {

// Whether one instruction can load or store at any address.
constexpr bool kHasUnalignedAccess = true;

}  // namespace wavecast::stages

#endif
