// The launch that a shape would get, with no device and no memory.
#pragma once

#include "runtime/op.h"

namespace wavecast::runtime {

struct LaunchEstimate {
  size_t variant;
  codegen::Variant kind;  // the one of that index
  uint32_t threads;       // of a workgroup; 1 on the CPU
  uint32_t elements_per_thread;
  uint64_t total_threads;  // of one launch
  uint64_t elements;       // before any reduction: half of x's for a gated activation
  uint64_t bytes;          // that are read and written: inputs twice, if a scale is measured first
};

// For a contiguous, aligned x of that shape. A weight or a bias is one row.
LaunchEstimate estimate_launch(const Spec& spec, const jit::Target& target,
                               std::span<const int64_t> shape);

}  // namespace wavecast::runtime
