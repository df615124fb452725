// Filling the cache ahead of use.
#pragma once

#include <functional>
#include <vector>

#include "runtime/context.h"
#include "runtime/spec.h"

namespace wavecast::runtime {

// One code object.
struct WarmJob {
  jit::Program program;
  jit::Destination destination;
};

// Each distinct kernel that the words name, in those variants, or in all if none is named.
std::vector<WarmJob> plan_warm(const Words& words, const jit::Destination& destination,
                               const std::vector<std::string>& variants = {});

// A user's kernel, with each combination of the parameters' values.
std::vector<WarmJob> plan_warm(const jit::UserSource& source, const Words& parameters,
                               const jit::Destination& destination);

struct WarmReport {
  size_t compiled = 0;
  size_t cached = 0;
  size_t failed = 0;
  std::vector<Error> errors;  // each distinct one

  [[nodiscard]] size_t done() const { return compiled + cached + failed; }
};

// Runs as many jobs at a time as the context allows. A failure stops no other job. `progress` is
// called after each, by one thread at a time.
WarmReport warm(Context& context, const std::vector<WarmJob>& jobs,
                const std::function<void(const WarmReport&)>& progress = {});

}  // namespace wavecast::runtime
