// A GPU thread on the CPU: what its kernel shares with runtime/block_runner.cpp.
#ifndef WAVECAST_LANE_H
#define WAVECAST_LANE_H

#include "wavecast/launch.h"

namespace wavecast {

constexpr u32 kCpuDynamicSharedBytes = 256 * 1024;

enum class Wait : u8 {
  turn,     // until the other threads have had theirs
  barrier,  // for the block
  shuffle,  // for the lanes in `mask`; the result is the `value` of lane `source`
  vote,     // the same; the result has a bit for each of them whose `value` is not zero
};

struct Lane {
  Dim3 thread;
  Dim3 block;
  Dim3 block_size;
  Dim3 grid_size;

  struct Request {
    Wait wait;
    bool takes_whoever_comes;  // it does not need all the lanes in `mask`
    u32 line;
    const char* file;
    u64 mask;
    u32 value;
    u32 source;
  } request;
  // Returns the request's result, once there is one.
  u64 (*suspend)(Lane* lane);
};

// `arguments` points to each of the kernel's.
using LaneEntry = void (*)(void* const* arguments, Lane* lane);

}  // namespace wavecast

#endif
