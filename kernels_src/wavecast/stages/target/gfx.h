// What every kernel needs of an AMD GPU. cpu.h says what these names mean.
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

constexpr bool kMovesUnalignedData = true;

// Keeps the compiler from delaying the loads above to save registers.
WAVECAST_FN void end_loads() {
#if __has_builtin(__builtin_amdgcn_sched_barrier)
  __builtin_amdgcn_sched_barrier(0);
#endif
}

// Loads a small struct of arguments all at once. Left to itself the compiler loads them as it needs
// them, and waits each time.
template <class Args>
WAVECAST_FN decltype(auto) fetch_arguments(const Args& args) {
  constexpr u32 kMostBytes = 288;
  if constexpr (sizeof(Args) > kMostBytes || alignof(Args) < 16) {
    return args;
  } else {
    struct Fetched {
      Vector<u32, 4> quads[sizeof(Args) / 16];
    } fetched = __builtin_bit_cast(Fetched, args);
    end_loads();
    WAVECAST_UNROLL
    for (auto& quad : fetched.quads) asm volatile("" : "+s"(quad));
    return __builtin_bit_cast(Args, fetched);
  }
}

// Without this, hipRTC gives pointers in a large argument struct the slower flat instructions.
template <class T>
WAVECAST_FN T* global_pointer(T* pointer) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (T*)(__attribute__((address_space(1))) T*)reinterpret_cast<u64>(pointer);
}

// The top half of `low` under that of `high`.
WAVECAST_FN u32 join_top_halves(u32 low, u32 high) {
  return __builtin_amdgcn_perm(high, low, 0x07060302);
}

// Tells the compiler that all lanes have this value, so that work on it can be scalar.
template <class T>
WAVECAST_FN T in_every_lane(T value) {
  return bit_cast<T>(__builtin_amdgcn_readfirstlane(bit_cast<u32>(value)));
}

// Keeps the work on a value from moving under the branch that stores it, which would cut the code
// into blocks that are each scheduled alone.
template <class T>
WAVECAST_FN void compute_here(T value) {
  if constexpr (sizeof(T) == sizeof(u32)) {
    asm volatile("" : : "v"(bit_cast<u32>(value)));
  } else {
    asm volatile("" : : "v"(value));
  }
}

// Gfx9 counts loads and stores together, so a wait for a load after a store would be a wait for the
// store too. Waiting for all the loads first avoids that.
WAVECAST_FN void begin_stores() {
#ifdef __GFX9__
  constexpr int kNoVectorMemoryPending = 0x0F70;
  __builtin_amdgcn_s_waitcnt(kNoVectorMemoryPending);
#endif
}

}  // namespace wavecast::stages

#endif
