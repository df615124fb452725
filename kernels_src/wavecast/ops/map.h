// The steps of a `map` expression that call the device library. Each is a WAVECAST_REUSED_FN, which
// is optimised once and then inlined. Forcing them inline first would make compile time quadratic
// in the number of steps.
#ifndef WAVECAST_OPS_MAP_H
#define WAVECAST_OPS_MAP_H

#include "wavecast/evaluate.h"
#include "wavecast/stages/library.h"

namespace wavecast::stages {

template <class Function, Path P, class... Operands>
WAVECAST_REUSED_FN Floats function_step(Operands... operands) {
  return from_pack<Floats>(step<Function, P>(to_pack<32>(operands)...));
}

// Rounds x to the format To, and widens the result to f32 again.
template <Dtype To, Round R, bool Saturate, Path P>
WAVECAST_REUSED_FN Floats cast_step(Floats x) {
  const auto codes = convert_pack<Dtype::f32, To, R, Saturate, P>(to_pack<32>(x), {});
  return from_pack<Floats>(convert_pack<To, Dtype::f32, Round::nearest_even, false, P>(codes, {}));
}

}  // namespace wavecast::stages

#endif
