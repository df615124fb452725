// The value of one key of a spec, to and from text.
#pragma once

#include <set>
#include <string>

#include "runtime/op.h"

namespace wavecast::runtime {

// From a comma list, in which "all" may stand for every value.
std::set<int> parse_values(const Key& key, std::string_view text, const jit::Target& target);

std::string value_text(const Key& key, int value);

}  // namespace wavecast::runtime
