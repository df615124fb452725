#pragma once

#include "runtime/ops/elementwise.h"
#include "runtime/ops/functions.h"

namespace wavecast::runtime::math {

using enum elementwise::KeyIndex;
constexpr size_t kFunction = kOwnKeys;

extern const Op kOp;

inline const MathFunction& function_of(const Spec& spec) {
  return kMathFunctions.at(spec.get<size_t>(kFunction));
}

}  // namespace wavecast::runtime::math
