// The whole device library. docs/device-library.md describes it.
#ifndef WAVECAST_DEVICE_H
#define WAVECAST_DEVICE_H

#include "wavecast/atomic.h"
#include "wavecast/cache_hints.h"
#include "wavecast/functions.h"
#include "wavecast/reduce.h"
#include "wavecast/traits.h"

#endif
