// The entry point of an op's kernel in GPU form on the CPU. cpu.h and gfx.h document these names.
#ifndef WAVECAST_STAGES_TARGET_CPU_LANES_H
#define WAVECAST_STAGES_TARGET_CPU_LANES_H

#include "wavecast/stages/target/clang_vectors.h"
#include "wavecast/stages/target/no_hints.h"
#include "wavecast/target/cpu_lanes.h"

#define WAVECAST_OP_KERNEL(name, threads)                                                  \
  extern "C" void name(void* const* arguments, Lane* lane) {                               \
    current_lane = lane;                                                                   \
    run(*static_cast<const Args*>(arguments[0]), *static_cast<const Range*>(arguments[1]), \
        lane->block.x, lane->thread.x);                                                    \
  }

namespace wavecast::stages {

// The CPU takes AMD's code paths at warp size 64 and NVIDIA's at 32, so that both get tested.
constexpr bool kHasUnalignedAccess = WAVECAST_WARP_SIZE == 64;

WAVECAST_FN u32 join_top_halves(u32 low, u32 high) { return low >> 16 | (high & 0xFFFF0000); }

}  // namespace wavecast::stages

#endif
