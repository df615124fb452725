// The macros of <math.h>, <float.h>, <limits.h>, <stdint.h> and CUDA's math_constants.h, beyond
// those of familiar/f32.h and familiar/integers.h.
// Names: NAN HUGE_VAL HUGE_VALF M_E M_LN10 M_PI_2 M_PI_4 M_1_PI M_2_PI FLT_MIN FLT_EPSILON DBL_MAX
// Names: DBL_MIN DBL_EPSILON CHAR_BIT SHRT_MIN SHRT_MAX LONG_MIN LONG_MAX LLONG_MIN LLONG_MAX
// Names: ULLONG_MAX SIZE_MAX INT8_MIN INT8_MAX UINT8_MAX INT16_MIN INT16_MAX UINT16_MAX INT32_MIN
// Names: INT32_MAX UINT32_MAX INT64_MIN INT64_MAX UINT64_MAX CUDART_INF_F CUDART_NAN_F CUDART_PI_F
// Names: CUDART_L2E_F CUDART_LN2_F __extension__ __grid_constant__
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_CONSTANTS_H
#define WAVECAST_FAMILIAR_ON_DEMAND_CONSTANTS_H

#include "wavecast/familiar/infinity.h"
#include "wavecast/format.h"

#define NAN (::wavecast::bit_cast<float>(::wavecast::Traits<::wavecast::Dtype::f32>::kNan))
#define HUGE_VALF (+::wavecast::familiar::kInfinity)
#define HUGE_VAL (static_cast<double>(HUGE_VALF))
#define M_E 2.7182818284590452354
#define M_LN10 2.30258509299404568402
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
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define SIZE_MAX 18446744073709551615UL

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX

#define CUDART_INF_F HUGE_VALF
#define CUDART_NAN_F (::wavecast::bit_cast<float>(0x7FFFFFFFU))
#define CUDART_PI_F 3.141592654F
#define CUDART_L2E_F 1.442695041F
#define CUDART_LN2_F 0.6931471806F

// Two annotations that change no result, for the compilers that lack them.
// NOLINTBEGIN(bugprone-reserved-identifier)
#ifdef __CUDACC_RTC__
#define __extension__
#else
#define __grid_constant__
#endif
// NOLINTEND(bugprone-reserved-identifier)

#endif
