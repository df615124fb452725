// Threads on NVIDIA GPUs. cpu_threads.h documents these names.
#ifndef WAVECAST_TARGET_SM_THREADS_H
#define WAVECAST_TARGET_SM_THREADS_H

#include "wavecast/group.h"

#define WAVECAST_GLOBAL __global__
#define WAVECAST_DEVICE __device__
#define WAVECAST_CONSTANT __constant__
#define WAVECAST_SHARED __shared__
#define WAVECAST_LAUNCH_BOUNDS(...) __launch_bounds__(__VA_ARGS__)

namespace wavecast {

WAVECAST_FN Dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
WAVECAST_FN Dim3 block_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
WAVECAST_FN Dim3 block_size() { return {blockDim.x, blockDim.y, blockDim.z}; }
WAVECAST_FN Dim3 grid_size() { return {gridDim.x, gridDim.y, gridDim.z}; }

WAVECAST_FN u32 lane_id() {
  u32 lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

namespace target {

WAVECAST_FN u32 members(Group group) {
  return static_cast<u32>(group.mask) & (group.active_lanes_only ? __activemask() : ~0U);
}

WAVECAST_FN void sync_block(Site /*site*/) { __syncthreads(); }
WAVECAST_FN void sync_warp(Group group) { __syncwarp(members(group)); }
WAVECAST_FN void fence() { __threadfence(); }

WAVECAST_FN u32 read_lane(u32 word, u32 source, Group group) {
  return __shfl_sync(members(group), word, static_cast<int>(source));
}

template <u32 Step>
WAVECAST_FN u32 read_partner(u32 word, Group group) {
  return __shfl_xor_sync(members(group), word, Step);
}

WAVECAST_FN u64 vote(bool yes, Group group) {
  return __ballot_sync(members(group), yes) & group.mask;
}

WAVECAST_FN void give_way() {}

template <class Word>
WAVECAST_FN Word compare_and_swap(Word* address, Word expected, Word desired) {
  return atomicCAS(address, expected, desired);
}

template <class T>
WAVECAST_FN T fetch_add(T* address, T value) {
  return atomicAdd(address, value);
}

template <class Word>
WAVECAST_FN Word peek(const Word* address) {
  return *static_cast<const volatile Word*>(address);
}

template <LoadHint Hint, class Word>
WAVECAST_FN Word load(const Word* address) {
  return Hint == LoadHint::all_levels ? __ldca(address) : __ldcg(address);
}

template <StoreHint Hint, class Word>
WAVECAST_FN void store(Word* address, Word word) {
  if constexpr (Hint == StoreHint::write_through) {
    __stwt(address, word);
  } else if constexpr (Hint == StoreHint::streaming) {
    __stcs(address, word);
  } else {
    __stwb(address, word);
  }
}

WAVECAST_FN void copy(void* to, const void* from, u32 size) { memcpy(to, from, size); }

}  // namespace target
}  // namespace wavecast

#endif
