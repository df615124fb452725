// The entry point of an op's kernel on an AMD GPU (cpu.h documents it), and hints that steer LLVM's
// code generation. No hint changes a result.
#ifndef WAVECAST_STAGES_TARGET_GFX_H
#define WAVECAST_STAGES_TARGET_GFX_H

#include "wavecast/stages/target/clang_vectors.h"

#define WAVECAST_OP_KERNEL(name, threads)                                                \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads))) void name( \
      const Args args, const Range range) {                                              \
    run(fetch_arguments(args), range, __builtin_amdgcn_workgroup_id_x(),                 \
        __builtin_amdgcn_workitem_id_x());                                               \
  }

namespace wavecast::stages {

constexpr bool kHasUnalignedAccess = true;

// A scheduling barrier, which keeps the compiler from sinking earlier loads to save registers.
WAVECAST_FN void scheduling_barrier() {
#if __has_builtin(__builtin_amdgcn_sched_barrier)
  __builtin_amdgcn_sched_barrier(0);
#endif
}

// Loads a small argument struct into scalar registers all at once. Otherwise the compiler loads
// each member where it is first used, and waits each time.
template <class Args>
WAVECAST_FN decltype(auto) fetch_arguments(const Args& args) {
  constexpr u32 kMaxBytes = 288;
  if constexpr (sizeof(Args) > kMaxBytes || alignof(Args) < 16) {
    return args;
  } else {
    struct Fetched {
      Vector<u32, 4> quads[sizeof(Args) / 16];
    } fetched = __builtin_bit_cast(Fetched, args);
    scheduling_barrier();
    WAVECAST_UNROLL
    for (auto& quad : fetched.quads) asm volatile("" : "+s"(quad));
    return __builtin_bit_cast(Args, fetched);
  }
}

// Marks a pointer as global memory. Otherwise hipRTC uses the slower flat instructions for pointers
// in a large argument struct.
template <class T>
WAVECAST_FN T* global_pointer(T* pointer) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (T*)(__attribute__((address_space(1))) T*)reinterpret_cast<u64>(pointer);
}

// One word from the top halves of `low` and `high`, with `low`'s in the low half.
WAVECAST_FN u32 join_top_halves(u32 low, u32 high) {
  return __builtin_amdgcn_perm(high, low, 0x07060302);
}

// Tells the compiler that `value` is the same in all lanes, so that it can use scalar registers.
template <class T>
WAVECAST_FN T assume_uniform(T value) {
  return bit_cast<T>(__builtin_amdgcn_readfirstlane(bit_cast<u32>(value)));
}

// Moves a launch argument to vector registers. Gfx9 can run out of scalar registers in a loop,
// since each constant of a packed instruction takes two.
template <class T>
WAVECAST_FN T in_vector_register(T value) {
#ifdef __GFX9__
  asm("" : "+v"(value));
#endif
  return value;
}

// Forces `value` to be computed here. Otherwise its computation sinks under the branch that stores
// it, which cuts the code into basic blocks that are each scheduled alone.
template <class T>
WAVECAST_FN void force_compute(T value) {
  if constexpr (sizeof(T) == sizeof(u32)) {
    asm volatile("" : : "v"(bit_cast<u32>(value)));
  } else {
    asm volatile("" : : "v"(value));
  }
}

// Gfx9 counts loads and stores in one counter (vmcnt), so waiting for a load after a store would
// wait for the store too. Waiting for all loads before the first store avoids that.
WAVECAST_FN void wait_for_loads() {
#ifdef __GFX9__
  constexpr int kNoVectorMemoryPending = 0x0F70;
  __builtin_amdgcn_s_waitcnt(kNoVectorMemoryPending);
#endif
}

}  // namespace wavecast::stages

#endif
