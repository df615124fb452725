// The entry point of an op's kernel on an NVIDIA GPU. cpu.h and gfx.h document these names.
#ifndef WAVECAST_STAGES_TARGET_SM_H
#define WAVECAST_STAGES_TARGET_SM_H

#include "wavecast/stages/target/no_hints.h"
#include "wavecast/stages/target/nvrtc_vectors.h"

// For a large block, the second launch bound says that one block per multiprocessor is enough.
// Otherwise ptxas spills registers to fit a second.
#define WAVECAST_OP_KERNEL(name, threads)                                               \
  extern "C" __global__ void __launch_bounds__(threads, (threads) > kBlockSize ? 1 : 0) \
      name(const Args args, const Range range) {                                        \
    run(args, range, blockIdx.x, threadIdx.x);                                          \
  }

namespace wavecast::stages {

constexpr bool kHasUnalignedAccess = false;

WAVECAST_FN u32 join_top_halves(u32 low, u32 high) { return __byte_perm(low, high, 0x7632); }

}  // namespace wavecast::stages

#endif
