// What the host and every kernel agree on about a launch.
#ifndef WAVECAST_LAUNCH_H
#define WAVECAST_LAUNCH_H

#include "wavecast/types.h"

namespace wavecast {

constexpr u32 kBlockSize = 256;

struct Dim3 {
  u32 x;
  u32 y;
  u32 z;
};

// The alignment that a GPU needs for a pack: the largest power of two in its size, up to 16.
constexpr int pack_alignment(int bytes) { return bytes % 16 == 0 ? 16 : bytes & -bytes; }

// A unit is the fewest elements that fill whole bytes, so that no two threads write one byte.
constexpr int unit_lanes(int bits) { return bits % 8 == 0 ? 1 : bits == 4 ? 2 : 4; }

// The work items of one launch. An op says what an item is. The host may split an op's items over
// several launches or threads; no result depends on the split.
struct Range {
  u64 first;
  u64 end;
};

// A launch argument: what `pointer` holds when the kernel runs, if it is set, or else `value`.
struct ScalarArg {
  float value;
  const float* pointer;
};

// A GPU's team for elementwise work: each thread of the grid takes one item.
struct GridTeam {
  Range range;
  u32 block;
  u32 thread;

  template <class Body>
  WAVECAST_FN void for_each(Body body) const {
    // One launch has fewer than 2^32 threads, and all but `thread` is scalar work.
    const u32 skipped = block * kBlockSize;
    if (thread < static_cast<u32>(range.end - range.first) - skipped) {
      body(range.first + skipped + thread);
    }
  }
};

// The CPU's: one thread takes the whole range.
struct SerialTeam {
  Range range;

  template <class Body>
  WAVECAST_FN void for_each(Body body) const {
    for (u64 item = range.first; item < range.end; ++item) body(item);
  }
};

}  // namespace wavecast

// An entry point whose blocks have kBlockSize threads. See WAVECAST_SIZED_KERNEL in target/cpu.h.
#define WAVECAST_KERNEL(name, Args, ...) \
  WAVECAST_SIZED_KERNEL(name, wavecast::kBlockSize, wavecast::kBlockSize, Args, __VA_ARGS__)

#endif
