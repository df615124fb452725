// CUDA's, HIP's and Ascend's names for the device library, in the global namespace. These headers
// come after a user's macros, so they use no name such as N or T.
#ifndef WAVECAST_FAMILIAR_H
#define WAVECAST_FAMILIAR_H

#include "wavecast/device.h"

// NVRTC and hipRTC 5 always have a built-in header, and later hipRTCs on request. Its basics are
// used as they are. Its other functions are hidden, since they would give other bits.
#if defined(__CUDACC_RTC__) || defined(__global__)
#include "wavecast/familiar/renames.h"
#else
#include "wavecast/familiar/basics.h"
#endif

#include "wavecast/familiar/conversions.h"
#include "wavecast/familiar/f32.h"
#include "wavecast/familiar/half.h"
#include "wavecast/familiar/indices.h"
#include "wavecast/familiar/integers.h"
#include "wavecast/familiar/warp.h"

#endif
