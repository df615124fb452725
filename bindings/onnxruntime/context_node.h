// Reads and writes EPContext nodes, in which a saved model holds a subgraph and its compiled
// kernels. docs/onnxruntime.md gives the stored format.
#pragma once

#include "subgraph.h"

namespace wavecast::ort {

struct SavedSubgraph {
  Subgraph subgraph;
  // The subgraph's names for the EPContext node's inputs and outputs, in the node's order.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> bundles;  // the first node of a graph holds the kernels of all
};

// Whether `node` is an EPContext node that this provider wrote.
bool is_context_node(const Ort::ConstNode& node);
SavedSubgraph read_context_node(const Ort::ConstNode& node);
// The new node takes the name, inputs and outputs of `fused`.
Ort::Node make_context_node(const Ort::ConstNode& fused, const SavedSubgraph& saved);

}  // namespace wavecast::ort
