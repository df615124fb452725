// The target's arithmetic: what math/native.h asks for, and a correctly rounded square_root.
#ifndef WAVECAST_TARGET_MATH_H
#define WAVECAST_TARGET_MATH_H

#ifndef WAVECAST_WARP_SIZE
#include "wavecast/math/native.h"
#include "wavecast/target/host.h"
#elif defined(__CUDACC_RTC__)
#include "wavecast/target/sm_math.h"
#elif defined(__HIP__)
#include "wavecast/target/gfx_math.h"
#else
#include "wavecast/target/cpu_math.h"
#endif

#endif
