// The value of one key of a spec, to and from text.
#pragma once

#include <set>
#include <string>

#include "runtime/spec/op.h"

namespace wavecast::runtime {

// Parses a comma list of values, in which "all" stands for every value of the key.
std::set<int> parse_values(const Key& key, std::string_view text, const jit::Target& target);

std::string value_text(const Key& key, int value);

}  // namespace wavecast::runtime
