// The lanes that take part in a barrier, a shuffle or a vote, and the cache hints' names.
#ifndef WAVECAST_GROUP_H
#define WAVECAST_GROUP_H

#include "wavecast/launch.h"

namespace wavecast {

constexpr int kWarpSize = WAVECAST_WARP_SIZE;

// A place in a kernel's source. The CPU uses it to tell one barrier or shuffle from another.
#if defined(__HIP__) || defined(__CUDACC_RTC__)
struct Site {
  static WAVECAST_FN Site here() { return {}; }
};
#else
struct Site {
  const char* file;
  u32 line;

  static WAVECAST_FN Site here(const char* file = __builtin_FILE(), u32 line = __builtin_LINE()) {
    return {file, line};
  }
};
#endif

// The lanes of a warp in `mask`, except those that have returned or never started.
struct Group {
  u64 mask;
  Site site;
  // Whether lanes on another branch are left out too, as __activemask() leaves them out.
  bool active_lanes_only = false;
};

enum class LoadHint : u8 { all_levels, last_level };
enum class StoreHint : u8 { write_back, write_through, streaming };

}  // namespace wavecast

#endif
