// What wavecast/entry.h leaves in the binary of a user's kernel.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jit/program.h"

namespace wavecast::jit {

// The kernel's symbol, for any program.
std::string entry_symbol(const Program& program, std::string_view binary);

std::vector<size_t> argument_sizes(std::string_view binary);

}  // namespace wavecast::jit
