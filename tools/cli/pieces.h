// `run` works on a few million elements at a time, so that a tensor may be larger than memory.
#pragma once

#include <functional>

#include "tools/cli/run_plan.h"
#include "tools/verify/host_call.h"

namespace wavecast::cli {

struct Piece {
  std::vector<verify::HostTensor> inputs;
  uint64_t first;  // the index of its first element in the main result
  uint64_t count;
};

std::vector<verify::HostTensor> whole_inputs(const Step& step);

// In order. Each piece of each output starts on a byte. A step whose rows depend on one another is
// one piece.
void for_each_piece(const runtime::Kernel& kernel, const Step& step,
                    const std::function<void(const Piece&)>& use);

}  // namespace wavecast::cli
