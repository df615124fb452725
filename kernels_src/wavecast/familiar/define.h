// The vendors' type names, and the macros that define the vendors' functions.
#ifndef WAVECAST_FAMILIAR_DEFINE_H
#define WAVECAST_FAMILIAR_DEFINE_H

#include "wavecast/device.h"
#include "wavecast/familiar/lazy_function.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
// Defines `name`, with one, two or three parameters of type T, as a call of the last macro
// argument.
#define WAVECAST_NAME1(Result, T, name, ...) WAVECAST_NAME(Result, name, (T a), __VA_ARGS__(a))
#define WAVECAST_NAME2(Result, T, name, ...) \
  WAVECAST_NAME(Result, name, (T a, T b), __VA_ARGS__(a, b))
#define WAVECAST_NAME3(Result, T, name, ...) \
  WAVECAST_NAME(Result, name, (T a, T b, T c), __VA_ARGS__(a, b, c))

using __half = wavecast::f16;
using __half2 = wavecast::f16x2;
using half = __half;
using half2 = __half2;
using __nv_bfloat16 = wavecast::bf16;
using __nv_bfloat162 = wavecast::bf16x2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;
using hip_bfloat16 = __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

#endif
