#pragma once

#include <string>
#include <string_view>

#include "jit/program.h"

namespace wavecast::jit {

// Advice, in parentheses, for the mistakes that a compiler's message does not explain, or nothing.
// Only the log's first error is examined, since later ones tend to follow from it.
std::string hint_for(std::string_view log, const Program& program, const Target& target);

}  // namespace wavecast::jit
