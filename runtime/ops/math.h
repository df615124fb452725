// The math op's keys, for the tools.
#pragma once

#include "runtime/elementwise/elementwise.h"
#include "runtime/elementwise/functions.h"

namespace wavecast::runtime::math {

using enum elementwise::KeyIndex;
constexpr size_t kFunction = kOwnKeys;

inline const MathFunction& function_of(const Spec& spec) {
  return kMathFunctions.at(spec.get<size_t>(kFunction));
}

}  // namespace wavecast::runtime::math
