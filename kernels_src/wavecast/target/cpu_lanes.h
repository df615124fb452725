// The GPU form of a kernel on the CPU, one lane after another.
#ifndef WAVECAST_TARGET_CPU_LANES_H
#define WAVECAST_TARGET_CPU_LANES_H

#include "wavecast/target/cpu_base.h"
#include "wavecast/target/gpu_pack.h"

#define WAVECAST_KERNEL(name, Args, ...)                                                   \
  extern "C" void name(const Args* args, wavecast::Range range) {                          \
    using wavecast::kBlockSize;                                                            \
    for (wavecast::u32 block = 0; range.first + block * kBlockSize < range.end; ++block) { \
      _Pragma("nounroll") for (wavecast::u32 thread = 0; thread < kBlockSize; ++thread) {  \
        __VA_ARGS__(*args, wavecast::GridTeam{range, block, thread});                      \
      }                                                                                    \
    }                                                                                      \
  }

#endif
