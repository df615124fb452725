// Indices, barriers and shared memory. The target's header defines thread_index(), block_index(),
// block_size(), grid_size() and lane_id().
#ifndef WAVECAST_THREADS_H
#define WAVECAST_THREADS_H

#include "wavecast/target/threads.h"

namespace wavecast {

// Copies as bit_cast does, but also takes HIP's vector types, which are not trivially copyable.
template <class To, class From>
WAVECAST_FN void copy_bytes(To& to, const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  target::copy(&to, &from, sizeof(To));
}

// The thread's linear index, with x fastest, which is the order in which threads form warps.
WAVECAST_FN u32 thread_in_block() {
  const Dim3 at = thread_index();
  const Dim3 size = block_size();
  return at.x + size.x * (at.y + size.y * at.z);
}

WAVECAST_FN u32 threads_per_block() { return block_size().x * block_size().y * block_size().z; }

WAVECAST_FN u32 warp_id() { return thread_in_block() / kWarpSize; }

// Threads that have returned are not waited for.
WAVECAST_FN void sync_block(Site site = Site::here()) { target::sync_block(site); }
WAVECAST_FN void sync_warp(Site site = Site::here()) {
  target::sync_warp({kLowMask<kWarpSize>, site});
}

using target::fence;

// The launch's dynamic shared memory, aligned to 16 bytes.
template <class T>
WAVECAST_FN T* dynamic_shared() {
  extern WAVECAST_SHARED __attribute__((aligned(16))) u8 dynamic_shared_bytes[];
  return reinterpret_cast<T*>(dynamic_shared_bytes);
}

}  // namespace wavecast

#endif
