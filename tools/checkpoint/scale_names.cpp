#include "tools/checkpoint/scale_names.h"

#include <algorithm>
#include <array>

namespace wavecast::checkpoint {
namespace {

// A tensor whose name ends in `ending` belongs to the one that has `owner` in its place.
struct ScaleNaming {
  std::string_view ending;
  std::string_view owner;
  ScaleRole role;
};

// The first match wins. A name is matched as if it started with a dot.
constexpr auto kScaleNamings = std::to_array<ScaleNaming>({
    {".k_scale", ".weight", ScaleRole::attention_scale},
    {".v_scale", ".weight", ScaleRole::attention_scale},
    {".kv_scale", ".weight", ScaleRole::attention_scale},
    {".q_scale", ".weight", ScaleRole::attention_scale},
    {".prob_scale", ".weight", ScaleRole::attention_scale},
    {".q_proj.output_scale", ".q_proj.weight", ScaleRole::attention_scale},  // Quark's
    {".k_proj.output_scale", ".k_proj.weight", ScaleRole::attention_scale},
    {".v_proj.output_scale", ".v_proj.weight", ScaleRole::attention_scale},
    {".prob_output_scale", ".weight", ScaleRole::attention_scale},
    {"_proj_input_scale", "_proj", ScaleRole::activation_scale},  // ModelOpt's stacked experts
    {"_proj_weight_scale", "_proj", ScaleRole::scale},
    {"_proj_weight_scale_2", "_proj", ScaleRole::global_scale},
    {"input_scale", "weight", ScaleRole::activation_scale},
    {".output_scale", ".weight", ScaleRole::activation_scale},
    {"activation_scale", "weight", ScaleRole::activation_scale},
    {"qscale_act", "weight", ScaleRole::activation_scale},  // Mistral's
    {"input_global_scale", "weight", ScaleRole::activation_other},
    {"input_scale_2", "weight", ScaleRole::activation_other},
    {"input_scale_ub", "weight", ScaleRole::activation_other},
    {".input_zero_point", ".weight", ScaleRole::activation_other},
    {".output_zero_point", ".weight", ScaleRole::activation_other},
    {".k_proj.k_bias", ".k_proj.weight", ScaleRole::activation_other},  // of ModelOpt's KV cache
    {".v_proj.v_bias", ".v_proj.weight", ScaleRole::activation_other},
    {"qscale_weight", "weight", ScaleRole::scale},
    {"_global_scale", "", ScaleRole::global_scale},
    {"_scale_2", "", ScaleRole::global_scale},  // ModelOpt's and Quark's
    {"_scale", "", ScaleRole::scale},
    {"_scale_inv", "", ScaleRole::scale},  // DeepSeek's, which multiplies as the others do
    {"_scales", "", ScaleRole::scale},     // gpt-oss's
    {".scale", ".weight", ScaleRole::scale},
    {"_zero_point", "", ScaleRole::zero_point},
    {"weight_shape", "weight", ScaleRole::shape},
});

// compressed-tensors' and gpt-oss's.
constexpr auto kPackedEndings = std::to_array<std::string_view>({"_packed", "_blocks"});

// `name` with one ending in place of another, or nothing if it does not have the first.
std::optional<std::string> swap_ending(std::string_view name, std::string_view from,
                                       std::string_view to) {
  std::string dotted = std::string(".").append(name);
  if (!dotted.ends_with(from) || dotted.size() + to.size() == from.size()) return std::nullopt;
  return dotted.replace(dotted.size() - from.size(), from.size(), to).substr(1);
}

}  // namespace

std::optional<ScaleName> parse_scale_name(std::string_view name) {
  for (const ScaleNaming& naming : kScaleNamings) {
    if (auto owner = swap_ending(name, naming.ending, naming.owner)) {
      return ScaleName{naming.role, std::move(*owner)};
    }
  }
  return std::nullopt;
}

std::vector<std::string> element_names(const std::string& owner) {
  std::vector names{owner};
  for (const std::string_view ending : kPackedEndings) {
    names.push_back(std::string(owner).append(ending));
  }
  return names;
}

const StoredTensor* find_elements(const Checkpoint& checkpoint, const std::string& owner) {
  for (const std::string& name : element_names(owner)) {
    if (const StoredTensor* found = checkpoint.find(name)) return found;
  }
  return nullptr;
}

const StoredTensor* find_companion(const Checkpoint& checkpoint, const std::string& owner,
                                   ScaleRole role) {
  for (const ScaleNaming& naming : kScaleNamings) {
    if (naming.role != role) continue;
    const std::optional<std::string> name = swap_ending(owner, naming.owner, naming.ending);
    if (const StoredTensor* found = name ? checkpoint.find(*name) : nullptr) return found;
  }
  return nullptr;
}

std::string unpacked_name(const std::string& name) {
  for (const std::string_view ending : kPackedEndings) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

bool transforms_inputs(std::string_view name) {
  return name.ends_with(".weight_g_idx") || name.ends_with(".pre_quant_scale") ||
         name.ends_with(".input_rotation");
}

bool is_weight_scale_name(std::string_view name) {
  const std::optional<ScaleName> parsed = parse_scale_name(name);
  return parsed && parsed->describes_elements() &&
         (parsed->owner.ends_with("weight") ||
          name.find("_proj_weight_scale") != std::string_view::npos) &&
         name.substr(name.rfind('.') + 1) != "scale";
}

}  // namespace wavecast::checkpoint
