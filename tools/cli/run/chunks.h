// `run` works on a few million elements at a time, so that a tensor may be larger than memory.
#pragma once

#include <functional>

#include "tools/cli/run/plan.h"
#include "tools/verify/host_launcher.h"

namespace wavecast::cli {

struct Chunk {
  std::vector<verify::HostTensor> inputs;
  uint64_t first;  // the index of the chunk's first element in the op's first output
  uint64_t count;  // of its elements in that output
};

std::vector<verify::HostTensor> whole_inputs(const RunStep& step);

// Visits the chunks in order. In every output, each chunk starts on a byte boundary. A step whose
// rows depend on one another is a single chunk.
void for_each_chunk(const verify::PreparedOp& op, const RunStep& step,
                    const std::function<void(const Chunk&)>& use);

}  // namespace wavecast::cli
