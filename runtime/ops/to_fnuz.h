#pragma once

#include "runtime/op.h"

namespace wavecast::runtime::to_fnuz {

extern const Op kOp;

// Whether it takes scales in that format.
constexpr bool can_double(Dtype dtype) {
  return dtype == Dtype::f32 || dtype == Dtype::bf16 || dtype == Dtype::f16 || dtype == Dtype::e8m0;
}

}  // namespace wavecast::runtime::to_fnuz
