// A few nodes of a graph, in a form that outlives ONNX Runtime's own.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ort.h"

namespace wavecast::ort {

using Shape = std::vector<int64_t>;

struct Value {
  std::string name;            // empty for an optional one that is left out
  wavecast_format format = 0;  // 0 for what is no tensor of numbers
  Shape shape;                 // -1 for an unknown size; empty for an unknown rank too
  bool is_constant = false;    // of up to 64 elements, which were read
  std::vector<double> elements;

  [[nodiscard]] bool exists() const { return !name.empty(); }
  [[nodiscard]] std::string type() const { return wavecast_format_name(format); }
};

struct Node {
  std::string op;
  int version = 0;  // the opset in which it last changed
  std::vector<Value> inputs;
  std::vector<Value> outputs;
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

// In an order in which they can run. Only the last one's outputs are used outside.
using Part = std::vector<Node>;

// 0 if there is none.
wavecast_format format_of_onnx(int64_t element_type);

Node read_node(const Ort::ConstNode& node);
std::vector<std::string> names_of(const std::vector<Ort::ConstValueInfo>& values);

}  // namespace wavecast::ort
