// The familiar shuffles, reductions, atomics and cache hints.
#ifndef WAVECAST_FAMILIAR_WARP_H
#define WAVECAST_FAMILIAR_WARP_H

#include "wavecast/device.h"
#include "wavecast/familiar/masks.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
constexpr int warpSize = wavecast::kWarpSize;

#define WAVECAST_SITE wavecast::Site site = wavecast::Site::here()

// Defines one kind of shuffle, which reads only within an aligned set of `reach` lanes, rounded up
// to a power of two.
#define WAVECAST_SHUFFLE(suffix, Argument, kind, reach)                                    \
  template <class Value>                                                                   \
  WAVECAST_FN Value __shfl##suffix(Value value, Argument argument, int width = warpSize,   \
                                   WAVECAST_SITE) {                                        \
    return wavecast::read_lane(                                                            \
        value, wavecast::source_lane::kind(argument, width),                               \
        wavecast::familiar::active_lanes((reach) <= width ? width : warpSize, site));      \
  }                                                                                        \
  template <class Value>                                                                   \
  WAVECAST_FN Value asc_shfl##suffix(Value value, Argument argument, int width = warpSize, \
                                     WAVECAST_SITE) {                                      \
    return __shfl##suffix(value, argument, width, site);                                   \
  }                                                                                        \
  template <class Mask, class Value>                                                       \
  WAVECAST_FN Value __shfl##suffix##_sync(Mask mask, Value value, Argument argument,       \
                                          int width = warpSize, WAVECAST_SITE) {           \
    return wavecast::read_lane(value, wavecast::source_lane::kind(argument, width),        \
                               wavecast::familiar::masked(mask, reach, site));             \
  }
WAVECAST_SHUFFLE(, int, index, width)
WAVECAST_SHUFFLE(_up, unsigned, up, width)
WAVECAST_SHUFFLE(_down, unsigned, down, width)
WAVECAST_SHUFFLE(_xor, int, butterfly, argument + 1)
#undef WAVECAST_SHUFFLE

WAVECAST_FN void __syncwarp(WAVECAST_SITE) {
  wavecast::target::sync_warp(wavecast::familiar::active_lanes(warpSize, site));
}

template <class Mask>
WAVECAST_FN void __syncwarp(Mask mask, WAVECAST_SITE) {
  wavecast::target::sync_warp(wavecast::familiar::masked(mask, 32, site));
}

// With a 32-bit mask, the votes are those of the caller's half of the warp.
template <class Mask>
WAVECAST_FN wavecast::Word<sizeof(Mask) * 8> __ballot_sync(Mask mask, int yes, WAVECAST_SITE) {
  const wavecast::u64 votes =
      wavecast::target::vote(yes != 0, wavecast::familiar::masked(mask, 32, site));
  return sizeof(Mask) > 4 ? votes : votes | (votes >> 32);
}

template <class Mask>
WAVECAST_FN int __any_sync(Mask mask, int yes, WAVECAST_SITE) {
  return __ballot_sync(mask, yes, site) != 0;
}

template <class Mask>
WAVECAST_FN int __all_sync(Mask mask, int yes, WAVECAST_SITE) {
  return __ballot_sync(mask, yes == 0, site) == 0;
}

#define WAVECAST_REDUCE(name, Function)                                     \
  template <class Value>                                                    \
  WAVECAST_FN Value asc_reduce_##name(Value value, WAVECAST_SITE) {         \
    return wavecast::Reduction<wavecast::math::Function>::warp(             \
        value, warpSize, wavecast::familiar::active_lanes(warpSize, site)); \
  }
WAVECAST_REDUCE(add, Add)
WAVECAST_REDUCE(min, Min)
WAVECAST_REDUCE(max, Max)
#undef WAVECAST_REDUCE
#undef WAVECAST_SITE

#define WAVECAST_UPDATE(name, ...)                                       \
  template <class Value>                                                 \
  WAVECAST_FN Value name(Value* address, wavecast::Given<Value> value) { \
    return __VA_ARGS__;                                                  \
  }
#define WAVECAST_ATOMIC(cuda, ascend, function)             \
  WAVECAST_UPDATE(cuda, wavecast::function(address, value)) \
  WAVECAST_UPDATE(ascend, wavecast::function(address, value))
#define WAVECAST_BITWISE(name, symbol) \
  WAVECAST_UPDATE(name,                \
                  wavecast::atomic_update(address, [&](Value old) { return old symbol value; }))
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

#define WAVECAST_CAS(name)                                                \
  template <class Value>                                                  \
  WAVECAST_FN Value name(Value* address, wavecast::Given<Value> expected, \
                         wavecast::Given<Value> desired) {                \
    return wavecast::atomic_cas(address, expected, desired);              \
  }
WAVECAST_CAS(atomicCAS)
WAVECAST_CAS(asc_atomic_cas)
#undef WAVECAST_CAS

#define WAVECAST_LOAD(name, hint)                             \
  template <class Value>                                      \
  WAVECAST_FN Value name(const Value* address) {              \
    return wavecast::load<wavecast::LoadHint::hint>(address); \
  }
#define WAVECAST_STORE(name, hint)                                      \
  template <class Value>                                                \
  WAVECAST_FN void name(Value* address, wavecast::Given<Value> value) { \
    wavecast::store<wavecast::StoreHint::hint>(address, value);         \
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
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
