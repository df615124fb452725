// The arguments of elementwise kernels, shared with runtime/ops/elementwise.cpp.
#ifndef WAVECAST_OPS_ELEMENTWISE_ARGS_H
#define WAVECAST_OPS_ELEMENTWISE_ARGS_H

#include "wavecast/index.h"
#include "wavecast/launch.h"
#include "wavecast/random.h"

namespace wavecast {

// There is room for `Slots` inputs and as many scalars. An item is a whole pack or, after the last
// of those, a unit.
template <int Slots>
struct ContiguousArgs {
  const u8* inputs[Slots];
  u8* output;
  u64 count;
  Counter seed;
  Counter offset;
  ScalarArg scalars[Slots];
};

// These are whole words, since a GPU's scalar unit cannot compare bytes.
enum class Access : u32 {  // NOLINT(performance-enum-size)
  packs,                   // unit stride, and every run starts on a pack's alignment
  elements,                // any stride
  repeated,                // one element for each run
};
enum class Item : u32 {  // NOLINT(performance-enum-size)
  pack,                  // of a run along axis 0
  unit,                  // whose elements are located one by one, and may be misaligned
};

// The elements are cut into runs, and each run into items. The output comes after the inputs.
template <int Slots>
struct StridedArgs {
  ContiguousArgs<Slots> common;
  u64 run_length;
  Divisor items_per_run;
  Item item;
  Access access[Slots + 1];
  int skip[Slots];  // elements from an input's pointer to its first, if that starts inside a byte
  IndexMap<Slots + 1> map;
};

}  // namespace wavecast

#endif
