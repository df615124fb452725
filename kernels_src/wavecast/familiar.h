// CUDA's, HIP's and Ascend's names for the device library, in the global namespace. These headers
// may be included after a user's macros, so they avoid short identifiers such as N or T.
#ifndef WAVECAST_FAMILIAR_H
#define WAVECAST_FAMILIAR_H

#include "wavecast/device.h"

// NVRTC and hipRTC 5 always include a built-in header, and later hipRTCs do on request. Its
// qualifiers and vector types are used as they are. Its math functions would give other bits, so
// renames.h hides them.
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
