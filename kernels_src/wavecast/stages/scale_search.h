// The candidates of a search for a group's scale, and the rounding errors that choose among them.
// docs/quantization.md defines the search.
#ifndef WAVECAST_STAGES_SCALE_SEARCH_H
#define WAVECAST_STAGES_SCALE_SEARCH_H

#include "wavecast/stages/scales.h"

namespace wavecast::stages {

// How many steps a trial's scale lies above the usual scale: 0, then -1 to -below, then 1, 2, ...
WAVECAST_FN i32 steps_of_trial(u32 trial, u32 below) {
  return static_cast<i32>(trial <= below ? 0 - trial : trial - below);
}

WAVECAST_FN u32 step_mx_code(u32 code, i32 steps) {
  return code == kMxNan ? code : lesser(greater(static_cast<i32>(code) + steps, 0), 254);
}

// Steps among e4m3fn's normal numbers, which lie 2^20 apart in the bits of an f32.
WAVECAST_FN float step_nvfp4_scale(float scale, i32 steps) {
  return bounded(as_float(as_word(scale) + (static_cast<u32>(steps) << 20)), 0x1p-6F, 448.0F);
}

// How far |x| lies from the nearest value of a small float format, whose values end at `largest`.
// `spacing_to_magic` is 2^(23 - the format's mantissa bits): adding a power of two that is so many
// times larger than a number rounds it to the format's precision.
WAVECAST_FN Floats float_rounding_error(Floats x, float largest, float least_normal,
                                        float spacing_to_magic) {
  const Floats capped = select(magnitude(x) < largest, magnitude(x), largest);
  const Floats normal = select(capped < least_normal, least_normal, capped);
  const Floats magic = as_floats(as_words(normal) & kInfinityBits) * spacing_to_magic;
  return magnitude(x) - ((capped + magic) - magic);
}

// How far x lies from the nearest integer from `low` to `high`.
WAVECAST_FN Floats integer_rounding_error(Floats x, Floats low, Floats high) {
  const Floats raised = select(x > low, x, low);
  return x - ((select(raised < high, raised, high) + kIntegerMagic) - kIntegerMagic);
}

}  // namespace wavecast::stages

#endif
