#include "tools/cli/convert/model_config.h"

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "tools/checkpoint/json_file.h"

namespace wavecast::cli::convert {
namespace {

using checkpoint::text_at;
using nlohmann::json;

constexpr const char* kQuantizationKey = "quantization_config";
constexpr const char* kOldQuantizationKey = "compression_config";
constexpr auto kReadMethods =
    std::to_array<std::string_view>({"", "compressed-tensors", "fp8", "fbgemm_fp8", "mxfp8",
                                     "modelopt", "modelopt_fp4", "quark", "mxfp4"});
constexpr auto kTorchFloats = std::to_array<std::pair<const char*, Dtype>>(
    {{"bfloat16", Dtype::bf16}, {"float16", Dtype::f16}, {"float32", Dtype::f32}});

void add_sizes(const json& sizes, checkpoint::LayoutHints& hints) {
  // Iterating over a number gives that number.
  for (const json& size : sizes) {
    if (size.is_number_unsigned() && size < INT32_MAX) {
      hints.group_sizes.insert(size.get<int64_t>());
    }
  }
}

// Every dialect nests its settings in its own way, but they agree on these names.
void collect_hints(const json& value, checkpoint::LayoutHints& hints) {
  if (!value.is_structured()) return;
  for (const auto& [key, member] : value.items()) {
    if (key.starts_with("input_") || key.starts_with("output_") || key.starts_with("kv_cache")) {
      continue;
    }
    if (key == "group_size" || key == "block_structure" || key.ends_with("block_size")) {
      add_sizes(member, hints);
    }
    if (key == "dtype" && member.is_string()) hints.element_types.insert(member.get<std::string>());
    if (key == "scale_format" && member == "e5m3") {
      fail(WAVECAST_IO_ERROR, "the model's scales are e5m3, which convert cannot read");
    }
    if (key == "pack_method") hints.is_reordered = member != "order";
    collect_hints(member, hints);
  }
}

}  // namespace

json find_setting(const json& config, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (config.contains(key) && !config[key].is_null()) return config[key];
  }
  return config.contains("text_config") ? find_setting(config["text_config"], keys) : json();
}

std::optional<Dtype> configured_float(const json& config) {
  const json named = find_setting(config, {"dtype", "torch_dtype"});
  for (const auto& [name, format] : kTorchFloats) {
    if (named == name) return format;
  }
  return std::nullopt;
}

SourceQuantization::SourceQuantization(const std::filesystem::path& folder, const json& config) {
  json own = find_setting(config, {kQuantizationKey, kOldQuantizationKey});
  hints.method = lowercase(text_at(own, "quant_method"));
  if (own.is_null() && std::filesystem::exists(folder / kModelOptConfigName)) {
    own = checkpoint::read_json(folder / kModelOptConfigName);
  }
  if (hints.method.empty() && (own.contains("quant_algo") || own.contains("quantization"))) {
    hints.method = "modelopt";
  }
  if (std::ranges::count(kReadMethods, hints.method) == 0) {
    fail(WAVECAST_IO_ERROR,
         "{} is quantised with '{}', but convert reads plain floats, compressed-tensors, fp8, "
         "modelopt, quark and mxfp4",
         folder.string(), hints.method);
  }
  if (!find_setting(own, {"transform_config"}).empty()) {
    fail(WAVECAST_IO_ERROR, "{} has a transform_config, and convert cannot undo its rotations",
         folder.string());
  }
  const std::string sparsity = text_at(find_setting(own, {"sparsity_config"}), "format");
  for (const std::string& format : {sparsity == "dense" ? "" : sparsity, text_at(own, "format")}) {
    if (format.starts_with("sparse") || format.starts_with("marlin")) {
      fail(WAVECAST_IO_ERROR, "{} has the format '{}', which convert cannot read", folder.string(),
           format);
    }
  }
  keeps_float_weights =
      text_at(find_setting(own, {"export"}), "weight_format") == "fake_quantized" ||
      (hints.method == "compressed-tensors" &&
       (text_at(own, "quantization_status") != "compressed" || text_at(own, "format") == "dense"));
  collect_hints(own, hints);
}

json with_quantization(json config, const json& quantization) {
  for (const char* key : {kQuantizationKey, kOldQuantizationKey, "expert_dtype"}) config.erase(key);
  if (config.contains("text_config") && config["text_config"].is_object()) {
    config["text_config"] = with_quantization(config["text_config"], {});
  }
  if (!quantization.is_null()) config[kQuantizationKey] = quantization;
  return config;
}

void set_float(json& config, Dtype format) {
  const char* name =
      std::ranges::find(kTorchFloats, format, &std::pair<const char*, Dtype>::second)->first;
  const auto has_float = [](const json& part) {
    return part.contains("dtype") || part.contains("torch_dtype");
  };
  // Every version of transformers reads the older key.
  if (!has_float(config)) config["torch_dtype"] = name;
  for (const auto& [key, member] : config.items()) {
    if (key == "dtype" || key == "torch_dtype") member = name;
    if (key.ends_with("_config") && has_float(member)) set_float(member, format);
  }
}

}  // namespace wavecast::cli::convert
