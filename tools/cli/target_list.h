// The lists that --target takes, which include PYTORCH_ROCM_ARCH's and TORCH_CUDA_ARCH_LIST's.
#pragma once

#include <string>
#include <vector>

namespace wavecast::cli {

struct TargetList {
  std::vector<std::string> names;    // each once, in the order given; "" is the default device
  std::vector<std::string> too_old;  // left out of `names`, which is an error if none remains
};

// Splits each list at commas, semicolons and spaces, and turns PyTorch's spellings into ours.
// Any other word is kept, for Target::parse to judge.
TargetList parse_target_lists(const std::vector<std::string>& lists);

}  // namespace wavecast::cli
