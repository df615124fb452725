// The GPU form of a kernel on the CPU. The host calls it once for each thread of the grid.
#ifndef WAVECAST_TARGET_CPU_LANES_H
#define WAVECAST_TARGET_CPU_LANES_H

#include "wavecast/lane.h"
#include "wavecast/target/cpu_base.h"
#include "wavecast/target/gpu_pack.h"

// A kernel links no library. The dynamic loader supplies this symbol, which thread_local needs.
asm(".weak __tls_get_addr");

namespace wavecast {

// The emulated thread that is running. thread_local is enough, since a block stays on one host
// thread.
inline thread_local Lane* current_lane;

}  // namespace wavecast

#endif
