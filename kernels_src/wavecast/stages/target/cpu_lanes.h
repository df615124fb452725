// What every kernel needs to run in GPU form on the CPU. cpu.h says what these names mean.
#ifndef WAVECAST_STAGES_TARGET_CPU_LANES_H
#define WAVECAST_STAGES_TARGET_CPU_LANES_H

#include "wavecast/stages/target/clang_vectors.h"
#include "wavecast/target/cpu_lanes.h"

#define WAVECAST_OP_KERNEL(name, threads)                                                  \
  extern "C" void name(void* const* arguments, Lane* lane) {                               \
    current_lane = lane;                                                                   \
    run(*static_cast<const Args*>(arguments[0]), *static_cast<const Range*>(arguments[1]), \
        lane->block.x, lane->thread.x);                                                    \
  }

namespace wavecast::stages {

// At warp 32 the CPU plays an NVIDIA GPU.
constexpr bool kMovesUnalignedData = WAVECAST_WARP_SIZE == 64;

template <class T>
WAVECAST_FN T* global_pointer(T* pointer) {
  return pointer;
}

WAVECAST_FN u32 join_top_halves(u32 low, u32 high) { return low >> 16 | (high & 0xFFFF0000); }

template <class T>
WAVECAST_FN T in_every_lane(T value) {
  return value;
}

WAVECAST_FN void end_loads() {}
template <class T>
WAVECAST_FN void compute_here(T /*value*/) {}
WAVECAST_FN void begin_stores() {}

}  // namespace wavecast::stages

#endif
