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

// These are whole words, since a GPU's scalar unit cannot compare bytes.
enum class Access : u32 {  // NOLINT(performance-enum-size)
  packs,                   // unit stride, and every run starts on a pack's alignment
  elements,                // any stride
};
enum class Item : u32 {  // NOLINT(performance-enum-size)
  pack,                  // of a run along axis 0
  unit,                  // whose elements are located one by one, and may be misaligned
};

// The elements are cut into runs, and each run into items.
struct StridedCastArgs {
  CastArgs common;
  u64 run_length;
  Divisor items_per_run;
  Item item;
  Access input_access;
  Access output_access;
  int input_skip;  // elements from `input` to the first one, if that starts inside a byte
  IndexMap<2> map;
};

}  // namespace wavecast

#endif
