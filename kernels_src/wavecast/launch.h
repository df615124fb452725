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

// The alignment that a GPU needs for a pack: the largest power of two that divides its size, up to
// 16.
constexpr int pack_alignment(int bytes) { return bytes % 16 == 0 ? 16 : bytes & -bytes; }

// A unit is the fewest elements that fill whole bytes, so that no two threads write one byte.
constexpr int unit_lanes(int bits) { return bits % 8 == 0 ? 1 : bits == 4 ? 2 : 4; }

// The work items of one launch. An op says what an item is. The host may split an op's items over
// several launches or threads; no result depends on the split.
struct Range {
  u64 first;
  u64 end;
};

// A scalar argument: *pointer, read when the kernel runs, or `value` if the pointer is null.
struct ScalarArg {
  float value;
  const float* pointer;
};

}  // namespace wavecast

#endif
