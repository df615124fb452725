// Copies of a graph's nodes, as plain data that outlives ONNX Runtime's graph. An EPContext node
// stores these structs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ort.h"

namespace wavecast::ort {

using Shape = std::vector<int64_t>;

struct ValueInfo {
  std::string name;            // empty for an optional input or output that is left out
  wavecast_format format = 0;  // 0 unless it is a tensor in one of wavecast's formats
  Shape shape;                 // -1 for an unknown size; empty for an unknown rank too
  bool is_constant = false;    // whether it is a small initializer, copied into `elements`
  std::vector<double> elements;

  [[nodiscard]] bool exists() const { return !name.empty(); }
  [[nodiscard]] std::string type() const { return wavecast_format_name(format); }
};

struct NodeInfo {
  std::string op;
  int version = 0;  // the opset in which the operator last changed
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  // The attributes, by type and name.
  std::map<std::string, std::vector<int64_t>> integers;
  std::map<std::string, float> reals;
  std::map<std::string, std::string> texts;

  [[nodiscard]] bool has_input(size_t index) const {
    return index < inputs.size() && inputs[index].exists();
  }
  [[nodiscard]] bool has_output(size_t index) const {
    return index < outputs.size() && outputs[index].exists();
  }
  [[nodiscard]] int64_t integer(const std::string& name, int64_t fallback) const {
    return integers.contains(name) ? integers.at(name).at(0) : fallback;
  }
  [[nodiscard]] std::string text(const std::string& name, const std::string& fallback) const {
    return texts.contains(name) ? texts.at(name) : fallback;
  }
};

// Nodes that are fused into one, in topological order. Only the last node's outputs are used
// outside.
using Subgraph = std::vector<NodeInfo>;

// The format of an ONNXTensorElementDataType, or 0 if wavecast has none.
wavecast_format format_of_onnx(int64_t element_type);

NodeInfo read_node(const Ort::ConstNode& node);
std::vector<std::string> names_of(const std::vector<Ort::ConstValueInfo>& values);

}  // namespace wavecast::ort
