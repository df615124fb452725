// Finds the headers that a user's source includes. A compiler is given their text and never a path,
// so the cache key covers all that it reads, and the key stays the same when the files move.
#pragma once

#include <string>
#include <vector>

#include "jit/user/user_source.h"

namespace wavecast::jit {

// Returns the source, called `name`, and then each header that it includes, directly or not.
std::vector<SourceFile> read_includes(const UserSource& source, const std::string& name);

// Points every #include in `files` at an in-memory header. Adds the rewritten headers to
// program.headers, and returns the rewritten text of the source, which is files[0].
std::string rewrite_includes(const std::vector<SourceFile>& files, Program& program);

}  // namespace wavecast::jit
