// The cast kernels' arguments, shared with runtime/ops/cast.cpp.
#ifndef WAVECAST_OPS_CAST_ARGS_H
#define WAVECAST_OPS_CAST_ARGS_H

#include "wavecast/index.h"
#include "wavecast/launch.h"
#include "wavecast/random.h"

namespace wavecast {

// An item is a whole pack or, after the last of those, a unit.
struct CastArgs {
  const u8* input;
  u8* output;
  u64 count;
  Counter seed;
  Counter offset;
};

enum class Access : u8 {
  packs,     // unit stride, and every run starts on a pack's alignment
  elements,  // any stride
};

// The elements are cut into runs, and each run into items.
struct StridedCastArgs {
  CastArgs common;
  u64 run_length;
  Divisor items_per_run;
  // If set, an item is a unit, whose elements are located one by one and may be misaligned.
  // Otherwise a run is axis 0, and an item is a pack of it.
  bool by_units;
  Access input_access;
  Access output_access;
  int input_skip;  // elements from `input` to the first one, if that starts inside a byte
  IndexMap<2> map;
};

}  // namespace wavecast

#endif
