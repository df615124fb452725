// Reads and rewrites the parts of a model's config.json that concern number formats.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/checkpoint/quantized_tensor.h"

namespace wavecast::cli::convert {

constexpr const char* kConfigName = "config.json";
// ModelOpt's, which older versions write in place of a quantization_config.
constexpr const char* kModelOptConfigName = "hf_quant_config.json";

// The value of the first of `keys` that the config or its text_config has. Null if there is none.
nlohmann::json find_setting(const nlohmann::json& config, std::initializer_list<const char*> keys);

// The float format in which engines load the model, if the config says.
std::optional<Dtype> configured_float(const nlohmann::json& config);

// How the source is quantised. Throws for a method or a feature that cannot be read.
struct SourceQuantization {
  SourceQuantization(const std::filesystem::path& folder, const nlohmann::json& config);

  checkpoint::LayoutHints hints;
  bool keeps_float_weights = false;  // beside their scales, as after quantisation-aware training
};

// The config with this quantization_config, which may be null, in place of its own.
nlohmann::json with_quantization(nlohmann::json config, const nlohmann::json& quantization);

// Sets the float format of the model and of its parts.
void set_float(nlohmann::json& config, Dtype format);

}  // namespace wavecast::cli::convert
