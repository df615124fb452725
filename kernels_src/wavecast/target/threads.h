// Includes the target's thread primitives. cpu_threads.h documents what each such header defines.
#ifndef WAVECAST_TARGET_THREADS_H
#define WAVECAST_TARGET_THREADS_H

#ifndef WAVECAST_WARP_SIZE
#error "this header is for kernels that wavecast compiles"
#elif defined(__CUDACC_RTC__)
#include "wavecast/target/sm_threads.h"
#elif defined(__HIP__)
#include "wavecast/target/gfx_threads.h"
#else
#include "wavecast/target/cpu_threads.h"
#endif

#endif
