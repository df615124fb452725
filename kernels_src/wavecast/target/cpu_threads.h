// GPU threads on the CPU, where the host runs a block's threads in turn. gfx_threads.h and
// sm_threads.h define the same names, which are documented here.
#ifndef WAVECAST_TARGET_CPU_THREADS_H
#define WAVECAST_TARGET_CPU_THREADS_H

#include "wavecast/group.h"
#include "wavecast/target/cpu_lanes.h"

#define WAVECAST_GLOBAL __attribute__((always_inline))
#define WAVECAST_DEVICE
#define WAVECAST_CONSTANT
#define WAVECAST_SHARED thread_local
#define WAVECAST_LAUNCH_BOUNDS(...)

namespace wavecast {

WAVECAST_FN Dim3 thread_index() { return current_lane->thread; }
WAVECAST_FN Dim3 block_index() { return current_lane->block; }
WAVECAST_FN Dim3 block_size() { return current_lane->block_size; }
// Counted in blocks.
WAVECAST_FN Dim3 grid_size() { return current_lane->grid_size; }

WAVECAST_FN u32 lane_id() {
  const Dim3 at = thread_index();
  return (at.x + block_size().x * (at.y + block_size().y * at.z)) % kWarpSize;
}

namespace target {

// Suspends this thread until the scheduler has the result. Other threads run meanwhile, so
// current_lane has to be restored.
WAVECAST_FN u64 wait(Wait what, Group group, u32 value = 0, u32 source = 0) {
  Lane* const lane = current_lane;
  lane->request = {
      what, group.active_lanes_only, group.site.line, group.site.file, group.mask, value, source};
  const u64 result = lane->suspend(lane);
  current_lane = lane;
  return result;
}

// Both barriers also order the memory accesses of the threads that take part.
WAVECAST_FN void sync_block(Site site) { wait(Wait::barrier, {0, site}); }
WAVECAST_FN void sync_warp(Group group) { wait(Wait::vote, group); }

// Orders this thread's memory accesses, as the whole device sees them.
WAVECAST_FN void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

WAVECAST_FN u32 read_lane(u32 word, u32 source, Group group) {
  return static_cast<u32>(wait(Wait::shuffle, group, word, source));
}

// Reads from lane lane_id() ^ Step, where Step is a power of two.
template <u32 Step>
WAVECAST_FN u32 read_partner(u32 word, Group group) {
  return read_lane(word, lane_id() ^ Step, group);
}

WAVECAST_FN u64 vote(bool yes, Group group) { return wait(Wait::vote, group, yes); }

// Yields to the block's other threads, so that atomics see real contention and spin locks can end.
WAVECAST_FN void give_way() { wait(Wait::turn, {}); }

// T is u32, u64 or float. compare_and_swap and peek are in cpu_base.h.
template <class T>
WAVECAST_FN T fetch_add(T* address, T value) {
  give_way();
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

// In `load` and `store`, Word is an unsigned integer.
template <LoadHint Hint, class Word>
WAVECAST_FN Word load(const Word* address) {
  return Hint == LoadHint::all_levels ? *address : __atomic_load_n(address, __ATOMIC_RELAXED);
}

template <StoreHint Hint, class Word>
WAVECAST_FN void store(Word* address, Word word) {
  __atomic_store_n(address, word, __ATOMIC_RELAXED);
}

WAVECAST_FN void copy(void* to, const void* from, u32 size) { __builtin_memcpy(to, from, size); }

}  // namespace target
}  // namespace wavecast

#endif
