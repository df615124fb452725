// Any CPU: one thread with wide vectors.
#ifndef WAVECAST_TARGET_CPU_H
#define WAVECAST_TARGET_CPU_H

#include "wavecast/target/cpu_base.h"
#include "wavecast/target/cpu_pack.h"

// Every target defines this macro: an entry point `name` that calls the function template after
// `Args` with the arguments and the target's team. On a GPU, a block has `fewest` to `most`
// threads.
#define WAVECAST_SIZED_KERNEL(name, fewest, most, Args, ...)      \
  extern "C" void name(const Args* args, wavecast::Range range) { \
    __VA_ARGS__(*args, wavecast::SerialTeam{range});              \
  }

#endif
