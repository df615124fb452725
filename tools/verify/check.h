#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/context.h"
#include "runtime/spec.h"
#include "runtime/warm.h"

namespace wavecast::verify {

struct Tally {
  uint64_t compared = 0;
  uint64_t wrong = 0;
  std::string first_wrong;
};

// One comparison of a kernel with the reference.
struct Check {
  runtime::Spec spec;
  std::string what;
  std::function<Tally(runtime::Kernel&)> run;
  // The variants to compile beforehand, side by side with other checks' ones.
  std::vector<size_t> variants;
};

// With no key=value words, these are the op's standard checks.
std::vector<Check> cast_checks(const runtime::Words& words, const jit::Target& target,
                               bool exhaustive);

}  // namespace wavecast::verify
