// Filling the cache ahead of use.
#pragma once

#include <functional>
#include <vector>

#include "runtime/context.h"
#include "runtime/warm_plan.h"

namespace wavecast::runtime {

struct WarmReport {
  size_t compiled = 0;
  size_t cached = 0;
  size_t failed = 0;
  size_t shared = 0;          // those that are on the remote tier
  std::vector<Error> errors;  // each distinct one

  [[nodiscard]] size_t done() const { return compiled + cached + failed; }
};

// Runs as many jobs at a time as the context allows. A failure stops no other job. `progress` is
// called after each, by one thread at a time.
WarmReport warm(Context& context, const std::vector<WarmJob>& jobs,
                const std::function<void(const WarmReport&)>& progress = {});

// Signed, if the context has a key.
std::string bundle_of(Context& context, const std::vector<WarmJob>& jobs);

}  // namespace wavecast::runtime
