// Chooses the nodes that the provider claims, and which of them are fused together.
#pragma once

#include <set>

#include "subgraph.h"

namespace wavecast::ort {

// Each group becomes one fused node. Operators named in `skipped` are left to other providers. With
// `is_to_be_saved`, so is any group that an EPContext node cannot stand for.
std::vector<std::vector<const OrtNode*>> partition(const Ort::ConstGraph& graph,
                                                   const std::set<std::string>& skipped,
                                                   bool is_to_be_saved);

}  // namespace wavecast::ort
