// Which checks `verify` runs.
#pragma once

#include "tools/verify/op_reference.h"

namespace wavecast::verify {

// For an op that has no reference, this is one check that fails and says so.
std::vector<Check> checks_of_op(const runtime::Op& op, const Selection& selection);

// The first word is an op or "library". With no words, every op and the library are checked.
std::vector<Check> checks_for(const runtime::Words& words, const jit::Target& target,
                              bool exhaustive);

}  // namespace wavecast::verify
