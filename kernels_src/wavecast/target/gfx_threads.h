// Threads on AMD GPUs. cpu_threads.h documents these names.
#ifndef WAVECAST_TARGET_GFX_THREADS_H
#define WAVECAST_TARGET_GFX_THREADS_H

#include "wavecast/group.h"

#define WAVECAST_GLOBAL __attribute__((global))
#define WAVECAST_DEVICE __attribute__((device))
#define WAVECAST_CONSTANT __attribute__((constant))
#define WAVECAST_SHARED __attribute__((shared))
// A second argument is only a hint, and means different things to HIP and CUDA.
#define WAVECAST_LAUNCH_BOUNDS(threads, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads)))

namespace wavecast {

WAVECAST_FN Dim3 thread_index() {
  return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
          __builtin_amdgcn_workitem_id_z()};
}
WAVECAST_FN Dim3 block_index() {
  return {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
          __builtin_amdgcn_workgroup_id_z()};
}
WAVECAST_FN Dim3 block_size() {
  return {__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
          __builtin_amdgcn_workgroup_size_z()};
}
// The hardware counts the grid in threads.
WAVECAST_FN Dim3 grid_size() {
  return {__builtin_amdgcn_grid_size_x() / block_size().x,
          __builtin_amdgcn_grid_size_y() / block_size().y,
          __builtin_amdgcn_grid_size_z() / block_size().z};
}

WAVECAST_FN u32 lane_id() {
  const u32 low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  return kWarpSize == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0U, low);
}

namespace target {

WAVECAST_FN void sync_block(Site /*site*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

WAVECAST_FN void sync_warp(Group /*group*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

WAVECAST_FN void fence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

WAVECAST_FN u32 read_lane(u32 word, u32 source, Group /*group*/) {
#if WAVECAST_WARP_SIZE == 64 && !defined(__GFX9__) && !defined(__gfx908__) && !defined(__gfx90a__)
  // In a wave of 64, RDNA's ds_bpermute cannot cross between the halves, so each lane is read in
  // turn.
  u32 result = 0;
  for (u32 lane = 0; lane < 64; ++lane) {
    const u32 offered = __builtin_amdgcn_readlane(word, lane);
    result = lane == source ? offered : result;
  }
  return result;
#else
  return __builtin_amdgcn_ds_bpermute(source * 4, word);
#endif
}

// Within 16 lanes, a DPP operand reads a neighbour with no trip through the LDS unit.
template <u32 Step>
WAVECAST_FN u32 read_partner(u32 word, Group group) {
  constexpr int kAll = 0xF;
  if constexpr (Step == 32) {
    return read_lane(word, lane_id() ^ Step, group);
  } else if constexpr (Step == 16) {
    return __builtin_amdgcn_ds_swizzle(word, Step << 10 | 0x1F);  // xor_mask = 16, and_mask = 31
  } else if constexpr (Step == 8) {
    return __builtin_amdgcn_mov_dpp(word, 0x128, kAll, kAll, true);  // row_ror:8
  } else if constexpr (Step == 4) {
    constexpr int kHalfMirror = 0x141;  // lane ^ 7
    return read_partner<3>(__builtin_amdgcn_mov_dpp(word, kHalfMirror, kAll, kAll, true), group);
  } else {
    constexpr int kQuad = 0b11'10'01'00 ^ (Step * 0b01'01'01'01);  // quad_perm
    return __builtin_amdgcn_mov_dpp(word, kQuad, kAll, kAll, true);
  }
}

WAVECAST_FN u64 vote(bool yes, Group group) {
#if WAVECAST_WARP_SIZE == 32 && __has_builtin(__builtin_amdgcn_ballot_w32)
  return __builtin_amdgcn_ballot_w32(yes) & group.mask;
#elif __has_builtin(__builtin_amdgcn_ballot_w64)
  return __builtin_amdgcn_ballot_w64(yes) & group.mask;
#else
  constexpr int kNotEqual = 33;  // LLVM's number for the predicate
  return __builtin_amdgcn_uicmp(yes, 0, kNotEqual) & group.mask;
#endif
}

WAVECAST_FN void give_way() {}

template <class Word>
WAVECAST_FN Word compare_and_swap(Word* address, Word expected, Word desired) {
  __hip_atomic_compare_exchange_strong(address, &expected, desired, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  return expected;
}

template <class T>
WAVECAST_FN T fetch_add(T* address, T value) {
  return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class Word>
WAVECAST_FN Word peek(const Word* address) {
  return __hip_atomic_load(address, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

// The cache control bits differ by generation, so the hints use relaxed atomic accesses, for which
// the compiler sets the bits that reach the given scope.
template <LoadHint Hint, class Word>
WAVECAST_FN Word load(const Word* address) {
  return Hint == LoadHint::all_levels ? *address : peek(address);
}

template <StoreHint Hint, class Word>
WAVECAST_FN void store(Word* address, Word word) {
  if constexpr (Hint == StoreHint::write_through) {
    __hip_atomic_store(address, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  } else if constexpr (Hint == StoreHint::streaming) {
    __builtin_nontemporal_store(word, address);
  } else {
    *address = word;
  }
}

WAVECAST_FN void copy(void* to, const void* from, u32 size) { __builtin_memcpy(to, from, size); }

}  // namespace target
}  // namespace wavecast

#endif
