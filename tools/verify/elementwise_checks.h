// The checks of an elementwise op, given the exact value of one result.
#pragma once

#include <functional>
#include <span>

#include "tools/verify/check.h"

namespace wavecast::verify {

// The value that the checks give to each scalar that a spec requires.
constexpr float kScalarValue = 0.37F;

struct ElementReference {
  // Takes one element of each input tensor.
  std::function<long double(std::span<const long double> x)> exact;
  // 0 if a result must be the exact value, correctly rounded. Otherwise the kernel's value, before
  // it is rounded to the output's format, is less than this many f32 ulps from the exact value.
  double max_ulps = 0;
};

// Special and random values and, for an op with several inputs, broadcasting.
std::vector<Check> elementwise_checks(const runtime::Spec& spec,
                                      ElementReference (*reference_for)(const runtime::Spec&),
                                      bool with_broadcasting = true);

}  // namespace wavecast::verify
