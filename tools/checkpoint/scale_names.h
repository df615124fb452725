// The names that checkpoints give to scales, and to the other tensors that go with a quantised one.
#pragma once

#include "tools/checkpoint/checkpoint.h"

namespace wavecast::checkpoint {

enum class ScaleRole : uint8_t {
  // What is needed to read the elements.
  scale,
  zero_point,
  global_scale,
  shape,
  // What was calibrated for a layer's inputs or outputs.
  activation_scale,
  activation_other,  // a zero point, a bound or a global scale
  attention_scale,   // for the KV cache and attention, whatever the weights are
};

struct ScaleName {
  ScaleRole role;
  std::string owner;  // the name that the quantised tensor would have if it were not packed

  [[nodiscard]] bool describes_elements() const { return role <= ScaleRole::shape; }
};

// What a tensor of this name would be. A name alone proves nothing: "norm.scale" may be a weight.
std::optional<ScaleName> parse_scale_name(std::string_view name);

// The names that the elements of `owner` may be stored under: its own, and those for packed ones.
std::vector<std::string> element_names(const std::string& owner);
// The first of those tensors that exists, or null.
const StoredTensor* find_elements(const Checkpoint& checkpoint, const std::string& owner);

// The tensor that has `role` for `owner`, or null.
const StoredTensor* find_companion(const Checkpoint& checkpoint, const std::string& owner,
                                   ScaleRole role);

// `name` without the ending that says that its tensor is packed.
std::string unpacked_name(const std::string& name);

// True for a tensor that has to be applied to its layer's inputs, such as GPTQ's permutation or
// AWQ's scales. The weight means nothing without it.
bool transforms_inputs(std::string_view name);

// True for the scales of a weight's elements, whose names no ordinary parameter has.
bool is_weight_scale_name(std::string_view name);

}  // namespace wavecast::checkpoint
