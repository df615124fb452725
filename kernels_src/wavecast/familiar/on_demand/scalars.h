// The vendors' intrinsics for integers, bits and rounding. Their results are fully specified, so
// NVRTC's own are used, and are single instructions.
// Names: __brev __brevll __byte_perm __clzll __ffsll __funnelshift_l
// Names: __funnelshift_lc __funnelshift_r __funnelshift_rc __mulhi __umulhi __mul64hi __umul64hi
// Names: __mul24 __umul24 __sad __usad __vadd4 __vsub4 __vaddss4 __vsubss4 __vcmpeq4 __vcmpne4
// Names: __double_as_longlong __longlong_as_double __dadd_rn __dsub_rn __dmul_rn __ddiv_rn
// Names: __fadd_rz __fadd_rd __fadd_ru __fsub_rz __fsub_rd __fsub_ru __fmul_rz __fmul_rd __fmul_ru
// Names: __fdiv_rz __fdiv_rd __fdiv_ru __fmaf_rz __fmaf_rd __fmaf_ru __float2uint_rn
// Names: __float2uint_rz __float2uint_rd __float2uint_ru __uint2float_rn __uint2float_rz
// Names: __uint2float_rd __uint2float_ru __double2float_rn __double2float_rz __double2float_rd
// Names: __double2float_ru
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_SCALARS_H
#define WAVECAST_FAMILIAR_ON_DEMAND_SCALARS_H

#include "wavecast/arithmetic.h"
#include "wavecast/familiar/lazy_function.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
namespace wavecast::familiar {

// Applies `operation` to each pair of bytes, which it gets as `Byte`s.
template <class Byte, class Operation>
WAVECAST_FN u32 each_byte(u32 a, u32 b, Operation operation) {
  u32 result = 0;
  WAVECAST_UNROLL
  for (int shift = 0; shift < 32; shift += 8) {
    result |= (operation(static_cast<Byte>(a >> shift), static_cast<Byte>(b >> shift)) & 0xFFU)
              << shift;
  }
  return result;
}

WAVECAST_FN int to_byte_range(int x) { return lesser(greater(x, -128), 127); }

WAVECAST_FN u64 joined(u32 low, u32 high) { return u64{high} << 32 | low; }

WAVECAST_FN u32 permute_bytes(u64 bytes, u32 selectors) {
  u32 result = 0;
  WAVECAST_UNROLL
  for (int i = 0; i < 4; ++i) {
    result |= (bytes >> (8 * (selectors >> (4 * i) & 7)) & 0xFF) << (8 * i);
  }
  return result;
}

namespace scalars {

// clang-format off
WAVECAST_NAME(u32, __brev, (u32 x), __builtin_bitreverse32(x))
WAVECAST_NAME(u64, __brevll, (u64 x), __builtin_bitreverse64(x))
WAVECAST_NAME(int, __clzll, (i64 x), x == 0 ? 64 : leading_zeros(x))
WAVECAST_NAME(int, __ffsll, (i64 x), __builtin_ffsll(x))
WAVECAST_NAME(u32, __byte_perm, (u32 a, u32 b, u32 selectors), permute_bytes(joined(a, b), selectors))
WAVECAST_NAME(u32, __funnelshift_l, (u32 a, u32 b, u32 by), joined(a, b) << (by & 31) >> 32)
WAVECAST_NAME(u32, __funnelshift_lc, (u32 a, u32 b, u32 by), joined(a, b) << lesser(by, 32U) >> 32)
WAVECAST_NAME(u32, __funnelshift_r, (u32 a, u32 b, u32 by), joined(a, b) >> (by & 31))
WAVECAST_NAME(u32, __funnelshift_rc, (u32 a, u32 b, u32 by), joined(a, b) >> lesser(by, 32U))

WAVECAST_NAME(int, __mulhi, (int a, int b), i64{a} * b >> 32)
WAVECAST_NAME(u32, __umulhi, (u32 a, u32 b), u64{a} * b >> 32)
WAVECAST_NAME(i64, __mul64hi, (i64 a, i64 b), static_cast<__int128_t>(a) * b >> 64)
WAVECAST_NAME(u64, __umul64hi, (u64 a, u64 b), multiply_high(a, b))
WAVECAST_NAME(int, __mul24, (int a, int b), i64{static_cast<int>(a * 256U) >> 8} * (static_cast<int>(b * 256U) >> 8))
WAVECAST_NAME(u32, __umul24, (u32 a, u32 b), (a & 0xFFFFFF) * (b & 0xFFFFFF))
WAVECAST_NAME(u32, __sad, (int a, int b, u32 sum), sum + greater(a, b) - lesser(a, b))
WAVECAST_NAME(u32, __usad, (u32 a, u32 b, u32 sum), sum + greater(a, b) - lesser(a, b))

#define WAVECAST_BYTES(name, Byte, ...) \
  WAVECAST_NAME(u32, name, (u32 x, u32 y), each_byte<Byte>(x, y, [](int a, int b) WAVECAST_INLINE { return __VA_ARGS__; }))
WAVECAST_BYTES(__vadd4, u8, a + b)             WAVECAST_BYTES(__vaddss4, i8, to_byte_range(a + b))
WAVECAST_BYTES(__vsub4, u8, a - b)             WAVECAST_BYTES(__vsubss4, i8, to_byte_range(a - b))
WAVECAST_BYTES(__vcmpeq4, u8, a == b ? -1 : 0) WAVECAST_BYTES(__vcmpne4, u8, a != b ? -1 : 0)

WAVECAST_NAME(i64, __double_as_longlong, (double x), bit_cast<i64>(x))
WAVECAST_NAME(double, __longlong_as_double, (i64 x), bit_cast<double>(x))
WAVECAST_NAME(double, __dadd_rn, (double a, double b), a + b)
WAVECAST_NAME(double, __dsub_rn, (double a, double b), a - b)
WAVECAST_NAME(double, __dmul_rn, (double a, double b), a * b)
WAVECAST_NAME(double, __ddiv_rn, (double a, double b), a / b)

#define WAVECAST_CONVERTING(suffix, mode)                                                       \
  WAVECAST_NAME(u32, __float2uint##suffix, (float x), convert<u32, Round::mode>(x))             \
  WAVECAST_NAME(float, __uint2float##suffix, (u32 x), convert<float, Round::mode>(x))           \
  WAVECAST_NAME(float, __double2float##suffix, (double x), convert<float, Round::mode>(x))
#define WAVECAST_DIRECTED(suffix, mode)                                                         \
  WAVECAST_CONVERTING(suffix, mode)                                                             \
  WAVECAST_NAME(float, __fadd##suffix, (float a, float b), add<Round::mode>(a, b))              \
  WAVECAST_NAME(float, __fsub##suffix, (float a, float b), sub<Round::mode>(a, b))              \
  WAVECAST_NAME(float, __fmul##suffix, (float a, float b), mul<Round::mode>(a, b))              \
  WAVECAST_NAME(float, __fdiv##suffix, (float a, float b), div<Round::mode>(a, b))              \
  WAVECAST_NAME(float, __fmaf##suffix, (float a, float b, float c), fma<Round::mode>(a, b, c))
WAVECAST_CONVERTING(_rn, nearest_even)
WAVECAST_DIRECTED(_rz, toward_zero) WAVECAST_DIRECTED(_rd, down) WAVECAST_DIRECTED(_ru, up)
// clang-format on

#undef WAVECAST_DIRECTED
#undef WAVECAST_CONVERTING
#undef WAVECAST_BYTES

}  // namespace scalars
}  // namespace wavecast::familiar

using namespace wavecast::familiar::scalars;  // NOLINT(google-build-using-namespace)
// NOLINTEND(bugprone-reserved-identifier)

#endif
