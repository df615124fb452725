// An emulated GPU thread on the CPU: the state that its kernel shares with the scheduler in
// runtime/device/block_runner.cpp.
#ifndef WAVECAST_LANE_H
#define WAVECAST_LANE_H

#include "wavecast/launch.h"

namespace wavecast {

constexpr u32 kCpuDynamicSharedBytes = 256 * 1024;

// Why a thread suspends.
enum class Wait : u8 {
  turn,     // to let the block's other threads run
  barrier,  // to wait for the whole block
  shuffle,  // to wait for the lanes in `mask`, and get the `value` of lane `source`
  vote,     // to wait for the lanes in `mask`, and get a bit for each whose `value` is not zero
  failure,  // to end the launch, because the assertion `failure` is false, or by a trap if it is
            // null
};

// An access to memory, as a kernel that was compiled to find races reports it.
enum class Access : u8 {
  declare,  // no access: says that the bytes are shared memory
  read,
  write,
  atomic_read,
  atomic_write,
};

struct MemoryEvent {
  Access access;
  const u8* address;
  u64 size;
  const char* file;
  u32 line;
};

struct Lane {
  Dim3 thread;
  Dim3 block;
  Dim3 block_size;
  Dim3 grid_size;

  struct WaitRequest {
    Wait wait;
    bool active_lanes_only;  // lanes in `mask` that are on another branch are not waited for
    u32 line;
    const char* file;
    u64 mask;
    u32 value;
    u32 source;
  } request;
  // Switches to the scheduler, and returns the request's result once that is ready.
  u64 (*suspend)(Lane* lane);
  // Called just after each event. Does not return if the event is part of a race.
  void (*observe)(Lane* lane, const MemoryEvent& event);
  int (*print)(const char* format, ...);
  const char* failure;
};

// arguments[i] points to the kernel's argument number i.
using LaneEntry = void (*)(void* const* arguments, Lane* lane);

}  // namespace wavecast

#endif
