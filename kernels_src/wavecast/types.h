// Fixed-width integers and bit helpers. Device code includes no standard header.
#ifndef WAVECAST_TYPES_H
#define WAVECAST_TYPES_H

// A WAVECAST_FN is always inlined. A WAVECAST_REUSED_FN is optimised on its own first. wavecast
// defines WAVECAST_WARP_SIZE in every kernel that it compiles, as 0 for the CPU's own form. Where
// that macro is undefined, the headers are being used in host code.
#ifndef WAVECAST_WARP_SIZE
#define WAVECAST_INLINE
#define WAVECAST_UNROLL
#ifdef __CUDACC__
#define WAVECAST_FN __host__ __device__ constexpr
#else
#define WAVECAST_FN constexpr
#endif
#elif defined(__CUDACC_RTC__)
// NVRTC compiles every function for the device (-default-device). It has no attribute syntax for
// lambdas, but inlines them anyway.
#define WAVECAST_INLINE
#define WAVECAST_UNROLL _Pragma("unroll")
#define WAVECAST_ROLLED _Pragma("unroll 1")
#define WAVECAST_FN __forceinline__
#define WAVECAST_REUSED_FN static inline
#else
// -DWAVECAST_INLINE= leaves inlining to the compiler, which makes a huge kernel compile sooner.
#ifndef WAVECAST_INLINE
#define WAVECAST_INLINE __attribute__((always_inline))
#endif
#define WAVECAST_UNROLL _Pragma("unroll")
#define WAVECAST_ROLLED _Pragma("unroll 1")
// Internal linkage saves compile time: LLVM deletes such a function once it is inlined, but keeps
// any other and goes on inlining into it.
#ifdef __HIP__
#define WAVECAST_FN __attribute__((device, internal_linkage)) WAVECAST_INLINE inline
#define WAVECAST_REUSED_FN __attribute__((device, internal_linkage)) inline
#else
#define WAVECAST_FN __attribute__((internal_linkage)) WAVECAST_INLINE inline
#define WAVECAST_REUSED_FN __attribute__((internal_linkage)) inline
#endif
#endif

#ifdef __CUDACC__
#define WAVECAST_MAY_ALIAS
#else
#define WAVECAST_MAY_ALIAS [[gnu::may_alias]]
#endif

namespace wavecast {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;

template <bool Condition, class Then, class Else>
struct Choose {
  using Type = Then;
};
template <class Then, class Else>
struct Choose<false, Then, Else> {
  using Type = Else;
};
template <bool Condition, class Then, class Else>
using If = typename Choose<Condition, Then, Else>::Type;

template <class A, class B>
constexpr bool kIsSame = false;
template <class A>
inline constexpr bool kIsSame<A, A> = true;

// Keeps an argument out of template deduction.
template <class T>
using Given = If<true, T, void>;

// Word is the register type that holds `Bits` bits. Storage is the smallest unsigned type that
// does.
template <int Bits>
using Word = If<(Bits > 32), u64, u32>;
template <int Bits>
using Storage = If<(Bits <= 8), u8, If<(Bits <= 16), u16, Word<Bits>>>;

template <int Bits>
constexpr Word<Bits> kLowMask = static_cast<Word<Bits>>(Bits == 0 ? 0 : ~0ULL >> (-Bits & 63));

template <class To, class From>
WAVECAST_FN To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
#ifdef __CUDACC_RTC__
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
#else
  return __builtin_bit_cast(To, from);
#endif
}

template <class T>
WAVECAST_FN T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
WAVECAST_FN T greater(T a, T b) {
  return a > b ? a : b;
}

// `x` must not be zero.
WAVECAST_FN u32 leading_zeros(u64 x) {
#ifdef __CUDACC_RTC__
  return __clzll(x);
#else
  return static_cast<u32>(__builtin_clzll(x));
#endif
}

WAVECAST_FN u64 multiply_high(u64 a, u64 b) {
#ifdef __CUDACC_RTC__
  return __umul64hi(a, b);
#else
  return static_cast<u64>((static_cast<__uint128_t>(a) * b) >> 64);
#endif
}

}  // namespace wavecast

#endif
