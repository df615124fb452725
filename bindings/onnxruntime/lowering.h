// From ONNX's nodes to wavecast's kernels. No size enters a spec.
#pragma once

#include <functional>
#include <optional>

#include "run.h"

namespace wavecast::ort {

struct Lowered {
  std::vector<std::string> specs;
  std::function<void(Run&)> run;

  // Returns the kernel's number.
  size_t add(std::string spec) {
    specs.push_back(std::move(spec));
    return specs.size() - 1;
  }
};

// Nothing for what wavecast cannot do exactly.
using Lowering = std::optional<Lowered>;

Lowering lower(const Part& part);

// Whether `lower` may take a node of that type.
bool is_known(const std::string& op);

// The rest is for `lower`. Every value has a format.

// f32, f16 or bf16
inline bool is_plain_float(const Value& value) {
  return value.format == WAVECAST_F32 || value.format == WAVECAST_F16 ||
         value.format == WAVECAST_BF16;
}
inline bool is_integer(const Value& value) {
  return value.format >= WAVECAST_I2 && value.format <= WAVECAST_U64;
}
inline int bits_of(const Value& value) { return wavecast_format_bits(value.format); }
inline bool fits_f32(const Value& value) {
  return value.format == WAVECAST_F32 || bits_of(value) <= 16;
}

// How a node's result, in f32, becomes its output.
struct Term {
  std::string text;  // in map's grammar
  std::string round = "nearest_even";
  bool saturate = false;
};

bool is_elementwise(const std::string& op);
Lowering lower_elementwise(const Part& part);

// Of QuantizeLinear or DequantizeLinear, given the texts of its inputs.
std::optional<Term> quantization_term(const Node& node, const std::vector<std::string>& inputs);
Lowering lower_quantization(const Node& node);
Lowering lower_dynamic_quantization(const Node& node);

Lowering lower_softmax(const Node& node);
Lowering lower_norm(const Node& node);
Lowering lower_reduction(const Node& node);

}  // namespace wavecast::ort
