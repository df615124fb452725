// The target header for any CPU, in the CPU's own form: one thread with wide vectors.
#ifndef WAVECAST_TARGET_CPU_H
#define WAVECAST_TARGET_CPU_H

#include "wavecast/target/cpu_base.h"
#include "wavecast/target/cpu_pack.h"

#endif
