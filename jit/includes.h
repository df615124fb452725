// Finds the headers that a user's source includes. A compiler is given their text and never a path,
// so the cache key covers all that it reads, and the key stays the same when the files move.
#pragma once

#include <string>
#include <vector>

#include "jit/user_source.h"

namespace wavecast::jit {

// The source, under that name, and then each header that it leads to.
std::vector<SourceFile> read_includes(const UserSource& source, const std::string& name);

// Adds the headers to program.headers, and returns the source's text. Each has its #include lines
// rewritten.
std::string rewrite_includes(const std::vector<SourceFile>& files, Program& program);

}  // namespace wavecast::jit
