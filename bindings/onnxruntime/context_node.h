// EPContext nodes. docs/onnxruntime.md gives the stored form.
#pragma once

#include "part.h"

namespace wavecast::ort {

struct SavedPart {
  Part part;
  // The names that the part has for the node's inputs and outputs.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> bundles;  // one node holds those of its whole graph
};

// Whether it is one of ours.
bool is_context_node(const Ort::ConstNode& node);
SavedPart read_context_node(const Ort::ConstNode& node);
// It takes the name, inputs and outputs of `fused`.
Ort::Node make_context_node(const Ort::ConstNode& fused, const SavedPart& saved);

}  // namespace wavecast::ort
