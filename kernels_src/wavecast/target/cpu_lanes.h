// The GPU form of a kernel on the CPU. The host calls it once for each thread of the grid.
#ifndef WAVECAST_TARGET_CPU_LANES_H
#define WAVECAST_TARGET_CPU_LANES_H

#include "wavecast/lane.h"
#include "wavecast/target/cpu_base.h"
#include "wavecast/target/gpu_pack.h"

// A kernel links nothing, and finds this in the dynamic loader.
asm(".weak __tls_get_addr");

namespace wavecast {

// A block stays on one of the host's threads.
inline thread_local Lane* current_lane;

}  // namespace wavecast

#endif
