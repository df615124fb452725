#pragma once

#include <set>

#include "part.h"

namespace wavecast::ort {

// The groups of nodes that each become one node of ours. Operators named in `skipped` are left out.
std::vector<std::vector<const OrtNode*>> partition(const Ort::ConstGraph& graph,
                                                   const std::set<std::string>& skipped,
                                                   bool is_to_be_saved);

}  // namespace wavecast::ort
