// The familiar shuffles, reductions, atomics and cache hints.
#ifndef WAVECAST_FAMILIAR_WARP_H
#define WAVECAST_FAMILIAR_WARP_H

#include "wavecast/device.h"

constexpr int warpSize = wavecast::kWarpSize;

namespace wavecast::familiar {

// CUDA's masks have 32 bits. In a warp of 64, such a mask stands for each half.
template <class Mask>
WAVECAST_FN Group masked(Mask mask, Site site) {
  const u64 lanes = sizeof(Mask) > 4 ? mask : static_cast<u32>(mask) * 0x100000001ULL;
  return {lanes & kLowMask<kWarpSize>, site};
}

WAVECAST_FN Group whoever_comes(Site site) { return {kLowMask<kWarpSize>, site, true}; }

}  // namespace wavecast::familiar

#define WAVECAST_SITE wavecast::Site site = wavecast::Site::here()

// A shuffle with a 32-bit mask that reaches no further than 32 lanes needs only its own half.
#define WAVECAST_SHUFFLE(suffix, Argument, kind, reach)                                            \
  template <class T>                                                                               \
  WAVECAST_FN T __shfl##suffix(T value, Argument argument, int width = warpSize, WAVECAST_SITE) {  \
    return wavecast::read_lane(value, wavecast::source_lane::kind(argument, width),                \
                               wavecast::familiar::whoever_comes(site));                           \
  }                                                                                                \
  template <class T>                                                                               \
  WAVECAST_FN T asc_shfl##suffix(T value, Argument argument, int width = warpSize,                 \
                                 WAVECAST_SITE) {                                                  \
    return __shfl##suffix(value, argument, width, site);                                           \
  }                                                                                                \
  template <class Mask, class T>                                                                   \
  WAVECAST_FN T __shfl##suffix##_sync(Mask mask, T value, Argument argument, int width = warpSize, \
                                      WAVECAST_SITE) {                                             \
    wavecast::Group group = wavecast::familiar::masked(mask, site);                                \
    if (sizeof(Mask) <= 4 && warpSize == 64 && (reach) <= 32) {                                    \
      group.mask &= wavecast::group_of(32, site).mask;                                             \
    }                                                                                              \
    return wavecast::read_lane(value, wavecast::source_lane::kind(argument, width), group);        \
  }
WAVECAST_SHUFFLE(, int, index, width)
WAVECAST_SHUFFLE(_up, unsigned, up, width)
WAVECAST_SHUFFLE(_down, unsigned, down, width)
WAVECAST_SHUFFLE(_xor, int, butterfly, argument + 1)
#undef WAVECAST_SHUFFLE

template <class Mask = unsigned>
WAVECAST_FN void __syncwarp(Mask mask = ~0U, WAVECAST_SITE) {
  wavecast::target::sync_warp(wavecast::familiar::masked(mask, site));
}

#define WAVECAST_REDUCE(name, Function)                            \
  template <class T>                                               \
  WAVECAST_FN T asc_reduce_##name(T value, WAVECAST_SITE) {        \
    return wavecast::Reduction<wavecast::math::Function>::warp(    \
        value, warpSize, wavecast::familiar::whoever_comes(site)); \
  }
WAVECAST_REDUCE(add, Add)
WAVECAST_REDUCE(min, Min)
WAVECAST_REDUCE(max, Max)
#undef WAVECAST_REDUCE
#undef WAVECAST_SITE

#define WAVECAST_UPDATE(name, ...)                           \
  template <class T>                                         \
  WAVECAST_FN T name(T* address, wavecast::Given<T> value) { \
    return __VA_ARGS__;                                      \
  }
#define WAVECAST_ATOMIC(cuda, ascend, function)             \
  WAVECAST_UPDATE(cuda, wavecast::function(address, value)) \
  WAVECAST_UPDATE(ascend, wavecast::function(address, value))
#define WAVECAST_BITWISE(name, symbol) \
  WAVECAST_UPDATE(name, wavecast::atomic_update(address, [&](T old) { return old symbol value; }))
WAVECAST_ATOMIC(atomicAdd, asc_atomic_add, atomic_add)
WAVECAST_ATOMIC(atomicSub, asc_atomic_sub, atomic_sub)
WAVECAST_ATOMIC(atomicMin, asc_atomic_min, atomic_min)
WAVECAST_ATOMIC(atomicMax, asc_atomic_max, atomic_max)
WAVECAST_ATOMIC(atomicExch, asc_atomic_exch, atomic_exchange)
WAVECAST_BITWISE(atomicAnd, &)
WAVECAST_BITWISE(atomicOr, |)
WAVECAST_BITWISE(atomicXor, ^)
#undef WAVECAST_BITWISE
#undef WAVECAST_ATOMIC
#undef WAVECAST_UPDATE

#define WAVECAST_CAS(name)                                                                  \
  template <class T>                                                                        \
  WAVECAST_FN T name(T* address, wavecast::Given<T> expected, wavecast::Given<T> desired) { \
    return wavecast::atomic_cas(address, expected, desired);                                \
  }
WAVECAST_CAS(atomicCAS)
WAVECAST_CAS(asc_atomic_cas)
#undef WAVECAST_CAS

#define WAVECAST_LOAD(name, hint)                             \
  template <class T>                                          \
  WAVECAST_FN T name(const T* address) {                      \
    return wavecast::load<wavecast::LoadHint::hint>(address); \
  }
#define WAVECAST_STORE(name, hint)                              \
  template <class T>                                            \
  WAVECAST_FN void name(T* address, wavecast::Given<T> value) { \
    wavecast::store<wavecast::StoreHint::hint>(address, value); \
  }
WAVECAST_LOAD(__ldg, all_levels)
WAVECAST_LOAD(__ldca, all_levels)
WAVECAST_LOAD(asc_ldca, all_levels)
WAVECAST_LOAD(__ldcg, last_level)
WAVECAST_LOAD(asc_ldcg, last_level)
WAVECAST_STORE(__stwb, write_back)
WAVECAST_STORE(__stcg, write_back)
WAVECAST_STORE(asc_stcg, write_back)
WAVECAST_STORE(__stwt, write_through)
WAVECAST_STORE(asc_stwt, write_through)
WAVECAST_STORE(__stcs, streaming)
#undef WAVECAST_STORE
#undef WAVECAST_LOAD

#endif
