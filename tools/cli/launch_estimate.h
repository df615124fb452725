// For `show --shape`: the launch that a shape would get, worked out with no device and no memory.
#pragma once

#include "runtime/spec/op.h"

namespace wavecast::cli {

struct LaunchEstimate {
  size_t variant;    // an index into variants_of
  uint32_t threads;  // of a workgroup; 1 on the CPU
  uint32_t elements_per_thread;
  uint64_t total_threads;  // of one launch
  uint64_t elements;       // before any reduction: half of x's for a gated activation
  uint64_t bytes;  // read and written; inputs count twice if a first launch measures their amax
};

// For a contiguous, aligned x of that shape. A weight or a bias is one row.
LaunchEstimate estimate_launch(const runtime::Spec& spec, const jit::Target& target,
                               std::span<const int64_t> shape);

}  // namespace wavecast::cli
