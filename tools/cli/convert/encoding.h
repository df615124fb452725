// The formats that `convert` writes, in compressed-tensors' layout.
#pragma once

#include "tools/cli/convert/options.h"
#include "tools/cli/convert/source.h"

namespace wavecast::cli::convert {

// A value of --to.
struct TargetFormat {
  std::string_view name;
  Dtype element;
  std::string_view scheme;  // of the quantize op; empty for plain floats
  ScaleBlock block;
  std::string_view layout;               // compressed-tensors' `format`
  std::string_view strategy;             // and its name for the scheme
  std::string_view activation_strategy;  // empty if only the weights are quantised
};

// The places of a quantised weight's tensors in Encoding::tensors_of. A format has zero points or a
// global scale, never both. Any shape comes last.
enum WeightPart : uint8_t { kElements = 0, kScales = 1, kZeroPoints = 2, kGlobalScale = 2 };

// A target with all its choices made.
struct Encoding {
  // Checks the flags that concern the format. It needs no model, so that a mistake is found early.
  explicit Encoding(const ConvertOptions& options);

  // Makes the choices that depend on the model. `widths` are those of the weights to quantise.
  // Returns a warning, or an empty string.
  std::string fit_to(const SourceModel& model, const std::set<int64_t>& widths);

  [[nodiscard]] bool quantizes() const { return !format.scheme.empty(); }
  [[nodiscard]] bool has_global_scale() const { return format.scheme == "nvfp4"; }
  [[nodiscard]] bool packs_words() const { return format.layout == "pack-quantized"; }
  // A weight's width has to be a multiple of this.
  [[nodiscard]] int64_t width_multiple() const;

  // The keys that quantize and dequantize share, and those of quantize alone.
  [[nodiscard]] std::string scheme_keys() const;
  [[nodiscard]] std::string recipe_keys(const SourceTensor& source) const;

  // The tensors of a weight of `layer`. Only the shape has its data.
  [[nodiscard]] std::vector<StoredTensor> tensors_of(const std::string& layer, int64_t rows,
                                                     int64_t columns) const;
  // Whether the source's codes and scales are already this format's.
  [[nodiscard]] bool is_format_of(const SourceTensor& source) const;

  [[nodiscard]] nlohmann::json quantization_config(const std::vector<std::string>& targets,
                                                   const std::vector<std::string>& ignore) const;

  TargetFormat format;
  Dtype scale_format = Dtype::f32;  // as stored
  bool is_asymmetric;
  bool is_fnuz;
  std::string search;

 private:
  bool has_given_group_;
};

// Whether the source has fp4 elements under powers of two, which fp8 and NVFP4 can hold exactly.
bool is_mxfp4(const SourceTensor& source);

}  // namespace wavecast::cli::convert
