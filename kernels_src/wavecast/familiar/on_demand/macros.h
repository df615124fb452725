// The macros of <math.h>, <float.h>, <limits.h>, <stdint.h> and CUDA's math_constants.h, beyond
// those of familiar/f32.h and familiar/integers.h, and some vendors' names that need no code.
// Names: NAN HUGE_VAL HUGE_VALF M_E M_LN10 M_PI_2 M_PI_4 M_1_PI M_2_PI FLT_MIN FLT_EPSILON DBL_MAX
// Names: DBL_MIN DBL_EPSILON CHAR_BIT SHRT_MIN SHRT_MAX LONG_MIN LONG_MAX LLONG_MIN LLONG_MAX
// Names: ULLONG_MAX SIZE_MAX INT8_MIN INT8_MAX UINT8_MAX INT16_MIN INT16_MAX UINT16_MAX INT32_MIN
// Names: INT32_MAX UINT32_MAX INT64_MIN INT64_MAX UINT64_MAX CUDART_INF_F CUDART_NAN_F CUDART_PI_F
// Names: CUDART_L2E_F CUDART_LN2_F __extension__ __grid_constant__ M_LOG10E SCHAR_MIN
// Names: SCHAR_MAX UCHAR_MAX USHRT_MAX ULONG_MAX atomicAdd_block atomicSub_block atomicMin_block
// Names: atomicMax_block atomicAnd_block atomicOr_block atomicXor_block atomicExch_block
// Names: atomicCAS_block
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_MACROS_H
#define WAVECAST_FAMILIAR_ON_DEMAND_MACROS_H

#include "wavecast/familiar/infinity.h"
#include "wavecast/format.h"

// NOLINTBEGIN(bugprone-reserved-identifier, modernize-macro-to-enum)
#define NAN (::wavecast::bit_cast<float>(::wavecast::Traits<::wavecast::Dtype::f32>::kNan))
#define HUGE_VALF (+::wavecast::familiar::kInfinity)
#define HUGE_VAL (static_cast<double>(::wavecast::familiar::kInfinity))
#define M_E 2.7182818284590452354
#define M_LN10 2.30258509299404568402
#define M_LOG10E 0.43429448190325182765
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308

#define FLT_MIN 0x1p-126F
#define FLT_EPSILON 0x1p-23F
#define DBL_MAX 0x1.FFFFFFFFFFFFFp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define USHRT_MAX 65535
#define ULONG_MAX 18446744073709551615UL
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define LONG_MIN (-9223372036854775807L - 1)
#define LONG_MAX 9223372036854775807L
#define LLONG_MIN (-9223372036854775807LL - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define SIZE_MAX 18446744073709551615UL

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-9223372036854775807LL - 1)
#define INT64_MAX 9223372036854775807LL
#define UINT64_MAX 18446744073709551615ULL

#define CUDART_INF_F (+::wavecast::familiar::kInfinity)
#define CUDART_NAN_F (::wavecast::bit_cast<float>(0x7FFFFFFFU))
#define CUDART_PI_F 3.141592654F
#define CUDART_L2E_F 1.442695041F
#define CUDART_LN2_F 0.6931471806F

// Two annotations that change no result, and the atomics of a block, whose scope that of the device
// includes. Each is defined for the compilers that lack it.
#ifdef __CUDACC_RTC__
#define __extension__
#else
#define __grid_constant__
#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor
#define atomicExch_block atomicExch
#define atomicCAS_block atomicCAS
#endif
// NOLINTEND(bugprone-reserved-identifier, modernize-macro-to-enum)

#endif
