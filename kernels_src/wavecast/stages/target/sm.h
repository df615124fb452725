// What every kernel needs of an NVIDIA GPU. cpu.h says what these names mean.
#ifndef WAVECAST_STAGES_TARGET_SM_H
#define WAVECAST_STAGES_TARGET_SM_H

#include "wavecast/stages/target/nvrtc_vectors.h"

// Unless one large block to a multiprocessor is said to be enough, ptxas spills to fit a second.
#define WAVECAST_OP_KERNEL(name, threads)                                               \
  extern "C" __global__ void __launch_bounds__(threads, (threads) > kBlockSize ? 1 : 0) \
      name(const Args args, const Range range) {                                        \
    run(args, range, blockIdx.x, threadIdx.x);                                          \
  }

namespace wavecast::stages {

constexpr bool kMovesUnalignedData = false;

template <class T>
WAVECAST_FN T* global_pointer(T* pointer) {
  return pointer;
}

WAVECAST_FN u32 join_top_halves(u32 low, u32 high) { return __byte_perm(low, high, 0x7632); }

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
