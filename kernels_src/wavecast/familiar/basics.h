// What the vendors' built-in headers define, for compilers that are run without one.
#ifndef WAVECAST_FAMILIAR_BASICS_H
#define WAVECAST_FAMILIAR_BASICS_H

#include "wavecast/arithmetic.h"
#include "wavecast/threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define __global__ WAVECAST_GLOBAL
#define __device__ WAVECAST_DEVICE
#define __constant__ WAVECAST_CONSTANT
#define __shared__ WAVECAST_SHARED
#define __launch_bounds__ WAVECAST_LAUNCH_BOUNDS
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifdef __HIP__
#define __host__ __attribute__((host))
#else
#define __host__
#endif

#define WAVECAST_VECTORS(name, T)                                               \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  WAVECAST_FN name##1 make_##name##1(T x) { return {x}; }                       \
  WAVECAST_FN name##2 make_##name##2(T x, T y) { return {x, y}; }               \
  WAVECAST_FN name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }       \
  WAVECAST_FN name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
WAVECAST_VECTORS(char, wavecast::i8)
WAVECAST_VECTORS(uchar, wavecast::u8)
WAVECAST_VECTORS(short, wavecast::i16)
WAVECAST_VECTORS(ushort, wavecast::u16)
WAVECAST_VECTORS(int, wavecast::i32)
WAVECAST_VECTORS(uint, wavecast::u32)
WAVECAST_VECTORS(long, long)
WAVECAST_VECTORS(ulong, unsigned long)
WAVECAST_VECTORS(longlong, wavecast::i64)
WAVECAST_VECTORS(ulonglong, wavecast::u64)
WAVECAST_VECTORS(float, float)
WAVECAST_VECTORS(double, double)
#undef WAVECAST_VECTORS

struct dim3 {
  wavecast::u32 x, y, z;
  constexpr dim3(wavecast::u32 x = 1, wavecast::u32 y = 1, wavecast::u32 z = 1)
      : x(x), y(y), z(z) {}
};

WAVECAST_FN void __syncthreads(wavecast::Site site = wavecast::Site::here()) {
  wavecast::sync_block(site);
}
WAVECAST_FN void __threadfence() { wavecast::fence(); }
WAVECAST_FN void __threadfence_block() { wavecast::fence(); }

WAVECAST_FN float __uint_as_float(wavecast::u32 x) { return wavecast::bit_cast<float>(x); }
WAVECAST_FN float __int_as_float(int x) { return wavecast::bit_cast<float>(x); }
WAVECAST_FN wavecast::u32 __float_as_uint(float x) { return wavecast::bit_cast<wavecast::u32>(x); }
WAVECAST_FN int __float_as_int(float x) { return wavecast::bit_cast<int>(x); }

WAVECAST_FN int __popc(wavecast::u32 x) { return __builtin_popcount(x); }
WAVECAST_FN int __popcll(wavecast::u64 x) { return __builtin_popcountll(x); }
WAVECAST_FN int __ffs(int x) { return __builtin_ffs(x); }
WAVECAST_FN int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }

WAVECAST_FN bool isnan(double x) { return wavecast::math::is_nan(x); }
WAVECAST_FN bool isinf(double x) { return wavecast::math::is_infinite(x); }

// min and max of C++'s own types, in any mixture. For two numbers of one format, argument-dependent
// lookup finds wavecast::min and wavecast::max.
#define WAVECAST_EXTREME(name, function)                                                        \
  template <class First, class Second, class Common = decltype(First{} + Second{}),             \
            typename wavecast::Require<!__is_class(Common)>::Type = 0>                          \
  WAVECAST_FN Common name(First a, Second b) {                                                  \
    return wavecast::each_lane<wavecast::math::function, wavecast::Round::nearest_even, false>( \
        static_cast<Common>(a), static_cast<Common>(b));                                        \
  }
WAVECAST_EXTREME(min, Min)
WAVECAST_EXTREME(max, Max)
#undef WAVECAST_EXTREME
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#endif
