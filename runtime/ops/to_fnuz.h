#pragma once

#include "runtime/spec/op.h"

namespace wavecast::runtime::to_fnuz {

// True if to_fnuz accepts scales in this format.
constexpr bool can_double(Dtype dtype) {
  return dtype == Dtype::f32 || dtype == Dtype::bf16 || dtype == Dtype::f16 || dtype == Dtype::e8m0;
}

}  // namespace wavecast::runtime::to_fnuz
