// More of the vendors' barriers, atomics and loads. NVRTC has its own.
// Names: __activemask __syncthreads_count __syncthreads_and __syncthreads_or __nanosleep atomicInc
// Names: atomicDec unsafeAtomicAdd __ldcs __ldlu __threadfence_system
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_MEMORY_H
#define WAVECAST_FAMILIAR_ON_DEMAND_MEMORY_H

#include "wavecast/atomic.h"
#include "wavecast/cache_hints.h"
#include "wavecast/familiar/masks.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
namespace wavecast::familiar::memory {

template <class Value>
WAVECAST_FN Value unsafeAtomicAdd(Value* address, Given<Value> value) {
  return atomic_add(address, value);
}

#ifndef __CUDACC_RTC__
template <class = void>
WAVECAST_FN Word<kWarpSize> __activemask(Site site = Site::here()) {
  return target::vote(true, active_lanes(kWarpSize, site));
}

// The first barrier lets the threads of an earlier call read the count before it is cleared.
template <class = void>
WAVECAST_FN int __syncthreads_count(int yes, Site site = Site::here()) {
  static WAVECAST_SHARED int count;
  sync_block(site);
  store<StoreHint::write_through>(&count, 0);
  sync_block(site);
  if (yes != 0) atomic_add(&count, 1);
  sync_block(site);
  return count;
}
template <class = void>
WAVECAST_FN int __syncthreads_or(int yes, Site site = Site::here()) {
  return __syncthreads_count(yes, site) != 0;
}
template <class = void>
WAVECAST_FN int __syncthreads_and(int yes, Site site = Site::here()) {
  return __syncthreads_count(yes == 0, site) == 0;
}

template <class = void>
WAVECAST_FN void __threadfence_system() {
#ifdef __HIP__
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
#else
  fence();
#endif
}

// CUDA allows the sleep to be as short as nothing.
template <class = void>
WAVECAST_FN void __nanosleep(u32 /*nanoseconds*/) {
  target::give_way();
}

template <class = void>
WAVECAST_FN u32 atomicInc(u32* address, u32 limit) {
  return atomic_update(address,
                       [&](u32 old) WAVECAST_INLINE { return old >= limit ? 0 : old + 1; });
}
template <class = void>
WAVECAST_FN u32 atomicDec(u32* address, u32 limit) {
  return atomic_update(
      address, [&](u32 old) WAVECAST_INLINE { return old == 0 || old > limit ? limit : old - 1; });
}
#endif

// These say only that the data will not be used again. NVRTC's own take C++'s types.
template <class Value>
WAVECAST_FN Value __ldcs(const Value* address) {
  return load<LoadHint::all_levels>(address);
}
template <class Value>
WAVECAST_FN Value __ldlu(const Value* address) {
  return load<LoadHint::all_levels>(address);
}

}  // namespace wavecast::familiar::memory

using namespace wavecast::familiar::memory;  // NOLINT(google-build-using-namespace)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
