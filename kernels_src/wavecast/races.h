// For the option --find-races, on the CPU. tools/worker/race_hooks.cpp calls this function after
// each access to memory, and runtime/device/race_finder.cpp judges what it reports.
#ifndef WAVECAST_RACES_H
#define WAVECAST_RACES_H

#define WAVECAST_FINDS_RACES

#include "wavecast/target/cpu_lanes.h"

extern "C" __attribute__((noinline)) void wavecast_observe(wavecast::u32 access,
                                                           const wavecast::u8* address,
                                                           wavecast::u64 size, const char* file,
                                                           wavecast::u32 line) {
  wavecast::Lane* const lane = wavecast::current_lane;
  // The initialiser of a global variable runs in no GPU thread.
  if (lane == nullptr) return;
  lane->observe(lane, {static_cast<wavecast::Access>(access), address, size, file, line});
}

#endif
