// Finds the headers that a user's source includes. A compiler is given their text and never a path,
// so the cache key covers all that it reads, and the key stays the same when the files move.
#pragma once

#include <string>

#include "jit/user_source.h"

namespace wavecast::jit {

// Adds them to program.headers, and returns the source's text with its #include lines rewritten.
std::string gather_includes(const UserSource& source, const std::string& name, Program& program);

}  // namespace wavecast::jit
