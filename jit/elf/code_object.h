// A compiled kernel's target and resource use, from the metadata in its binary.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "jit/target.h"

namespace wavecast::jit {

struct CodeObjectInfo {
  std::string target;  // as Target::id() spells it; a CPU object does not say
  int version = 0;     // AMD's code object version
  int warp_size = 0;
  int max_threads = 1024;  // per block
  int registers = 0;       // vector registers per lane
  int scalar_registers = 0;
  int scratch_bytes = 0;  // per lane
  int shared_bytes = 0;   // per block
  uint64_t code_bytes = 0;
};

CodeObjectInfo inspect(std::string_view binary, std::string_view entry);

// The number of a cubin's instructions up to its last EXIT, after which ptxas puts subroutines and
// padding. Nothing if the kernel has no EXIT.
std::optional<int> sass_instructions(std::string_view cubin, std::string_view entry);

// The waves that fit on one SIMD, as far as vector registers limit them.
int occupancy(const CodeObjectInfo& info, const Target& target);

}  // namespace wavecast::jit
