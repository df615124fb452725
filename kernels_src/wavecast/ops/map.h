// The steps of a user's expression that call the device library. Each is optimised once and inlined
// afterwards. Inlined first, as a WAVECAST_FN is, they would take a time quadratic in their number.
#ifndef WAVECAST_OPS_MAP_H
#define WAVECAST_OPS_MAP_H

#include "wavecast/evaluate.h"
#include "wavecast/stages/library.h"

namespace wavecast::stages {

template <class Function, Path P, class... Operands>
WAVECAST_REUSED_FN Floats function_step(Operands... operands) {
  return from_pack<Floats>(step<Function, P>(to_pack<32>(operands)...));
}

// To a format, and back.
template <Dtype To, Round R, bool Saturate, Path P>
WAVECAST_REUSED_FN Floats cast_step(Floats x) {
  const auto codes = convert_pack<Dtype::f32, To, R, Saturate, P>(to_pack<32>(x), {});
  return from_pack<Floats>(convert_pack<To, Dtype::f32, Round::nearest_even, false, P>(codes, {}));
}

}  // namespace wavecast::stages

#endif
