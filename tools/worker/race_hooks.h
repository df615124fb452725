#pragma once

#include <string>

namespace wavecast::worker {

// Takes a CPU kernel's unoptimised LLVM bitcode, with line tables. Returns bitcode that reports
// each access to memory through wavecast/races.h.
std::string with_race_hooks(const std::string& bitcode);

}  // namespace wavecast::worker
