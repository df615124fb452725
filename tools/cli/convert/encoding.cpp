#include "tools/cli/convert/encoding.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace wavecast::cli::convert {
namespace {

using nlohmann::json;

// clang-format off
constexpr auto kTargets = std::to_array<TargetFormat>({
    {"fp8",       Dtype::e4m3fn, "token", {1, 0},     "float-quantized",      "channel", "token"},
    {"fp8-block", Dtype::e4m3fn, "block", {128, 128}, "float-quantized",      "block",   "group"},
    {"mxfp4",     Dtype::e2m1,   "mx",    {1, 32},    "mxfp4-pack-quantized", "group"},
    {"nvfp4",     Dtype::e2m1,   "nvfp4", {1, 16},    "nvfp4-pack-quantized", "tensor_group"},
    {"int4",      Dtype::i4,     "group", {1, 128},   "pack-quantized",       "group"},
    {"int8",      Dtype::i8,     "token", {1, 0},     "int-quantized",        "channel", "token"},
    {"bf16",      Dtype::bf16},
    {"f16",       Dtype::f16},
});
// clang-format on

// Engines have int4 kernels for groups of 32, 64 and 128.
constexpr int64_t kSmallestGroup = 32;

TargetFormat find_target(const ConvertOptions& options) {
  if (options.to.empty() && options.fnuz) return {"fnuz", Dtype::e4m3fnuz};
  std::vector<std::string> names;
  for (const TargetFormat& target : kTargets) {
    if (target.name == lowercase(trim(options.to))) return target;
    names.emplace_back(target.name);
  }
  if (options.to.empty()) reject("give --to {}; or --fnuz", list_choices(names));
  reject("--to is '{}': choose {}", options.to, list_choices(names));
}

StoredTensor tensor_of(std::string name, Dtype dtype, std::vector<int64_t> shape) {
  return {.name = std::move(name),
          .dtype = dtype,
          .bits = runtime::format_of(dtype).bits,
          .shape = std::move(shape)};
}

}  // namespace

Encoding::Encoding(const ConvertOptions& options)
    : format(find_target(options)),
      is_asymmetric(options.asymmetric),
      is_fnuz(options.fnuz),
      search(lowercase(trim(options.search))),
      has_given_group_(options.group != 0) {
  std::ranges::replace(search, '-', '_');
  if (search != "none" && search != "full" && search != "four_over_six") {
    reject("--search is '{}': choose none, four-over-six or full", options.search);
  }
  if (search != "none" && runtime::format_of(format.element).bits != 4) {
    reject("--search is for mxfp4, nvfp4 and int4, whose scales belong to short groups");
  }
  if (search == "four_over_six" && !has_global_scale()) {
    reject("--search four-over-six is for nvfp4: for {}, choose full", format.name);
  }
  if (is_asymmetric && runtime::is_float(format.element)) {
    reject("--asymmetric is for int4 and int8");
  }
  if (is_fnuz && !options.to.empty() && format.element != Dtype::e4m3fn) {
    reject("--fnuz is for fp8 and fp8-block, or for an fp8 model with no --to");
  }
  if (options.to.empty() && !(options.ignore.empty() && options.include.empty())) {
    reject("--fnuz alone changes every fp8 tensor, so --ignore and --include need --to");
  }
  if (has_given_group_) {
    if (format.element != Dtype::i4) reject("--group is for int4");
    format.block.columns = options.group;
  }
  // Engines multiply in int8 only if the weights are symmetric.
  if (is_asymmetric) {
    format.layout = "pack-quantized";
    format.activation_strategy = {};
  }
}

std::string Encoding::fit_to(const SourceModel& model, const std::set<int64_t>& widths) {
  scale_format = format.scheme == "mx" ? Dtype::e8m0
                 : has_global_scale()  ? Dtype::e4m3fn
                                       : model.float_format;
  const auto misfit = [&] {
    return std::ranges::find_if(widths,
                                [&](int64_t width) { return width % format.block.columns != 0; });
  };
  if (format.element == Dtype::i4 && !has_given_group_) {
    // The source's own group lets its codes be kept.
    for (const SourceTensor& tensor : model.tensors) {
      const bool is_packed_int4 = tensor.elements.dtype == Dtype::u4 && !tensor.is_transposed();
      if (is_packed_int4 && (tensor.block.columns == 32 || tensor.block.columns == 64)) {
        format.block.columns = tensor.block.columns;
      }
    }
    while (format.block.columns > kSmallestGroup && misfit() != widths.end()) {
      format.block.columns /= 2;
    }
  }
  if (format.activation_strategy != "group" || misfit() == widths.end()) return "";
  format.activation_strategy = {};
  return fmt::format(
      "a layer is {} wide, which is no multiple of 128, so the config quantises weights only, and "
      "not activations",
      *misfit());
}

int64_t Encoding::width_multiple() const {
  if (format.block.rows == 1 && format.block.columns > 0) return format.block.columns;
  return packs_words() ? 4 : 1;
}

std::string Encoding::scheme_keys() const {
  return format.scheme == "group" ? fmt::format("scheme=group group={}", format.block.columns)
                                  : fmt::format("scheme={}", format.scheme);
}

std::string Encoding::recipe_keys(const SourceTensor& source) const {
  if (format.scheme == "mx") return "scale_round=even search=" + search;
  if (has_global_scale()) {
    // The amax of a group of MXFP4 is 4 or 6 times a power of two.
    return "global_scale=scalar search=" +
           (search == "none" && is_mxfp4(source) ? "four_over_six" : search);
  }
  // Engines round scales to the model's float format, so the elements are made for that rounded
  // scale.
  std::string keys = fmt::format("reciprocal=true min_amax=0 min_scale=0 scale_via={} search={}",
                                 runtime::name_of(scale_format), search);
  if (is_asymmetric) return keys + " symmetric=false";
  if (!runtime::is_float(format.element)) {
    return keys + (format.element == Dtype::i4 ? " max=7.5" : " max=127.5");
  }
  // Floats under a power of two keep their significands under another.
  return source.quantized && source.quantized->scale.dtype == Dtype::e8m0 ? keys + " pow2=true"
                                                                          : keys;
}

std::vector<StoredTensor> Encoding::tensors_of(const std::string& layer, int64_t rows,
                                               int64_t columns) const {
  const std::string weight = layer + ".weight";
  const int bits = runtime::format_of(format.element).bits;
  const int64_t groups = blocks_along(columns, format.block.columns);
  std::vector tensors{
      packs_words() ? tensor_of(weight + "_packed", Dtype::i32, {rows, columns * bits / 32})
      : bits == 4 ? tensor_of(weight + "_packed", Dtype::u8, {rows, columns / 2})
                  : tensor_of(weight, is_fnuz ? Dtype::e4m3fnuz : format.element, {rows, columns}),
      tensor_of(weight + "_scale", scale_format == Dtype::e8m0 ? Dtype::u8 : scale_format,
                {blocks_along(rows, format.block.rows), groups})};
  if (is_asymmetric) {
    tensors.push_back(
        tensor_of(weight + "_zero_point", Dtype::i32, {blocks_along(rows, 32 / bits), groups}));
  }
  if (has_global_scale()) tensors.push_back(tensor_of(weight + "_global_scale", Dtype::f32, {1}));
  if (packs_words()) {
    const std::array shape{rows, columns};
    tensors.push_back(tensor_of(weight + "_shape", Dtype::i64, {2}));
    tensors.back().own({reinterpret_cast<const char*>(shape.data()), sizeof(shape)});
  }
  return tensors;
}

bool Encoding::is_format_of(const SourceTensor& source) const {
  if (!source.quantized || search != "none") return false;
  const checkpoint::QuantizedTensor& quantized = *source.quantized;
  const auto same_along = [](int64_t length, int64_t a, int64_t b) {
    return a == b || (blocks_along(length, a) == 1 && blocks_along(length, b) == 1);
  };
  const bool has_same_elements =
      quantized.elements.bits == runtime::format_of(format.element).bits &&
      (packs_words() ? quantized.packing == checkpoint::Packing::compressed_tensors
                     : quantized.packing == checkpoint::Packing::none &&
                           quantized.elements.dtype == format.element);
  const bool has_same_scales = runtime::format_of(scale_format).bits == 8
                                   ? quantized.scale.dtype == scale_format
                                   : quantized.scale.bits == 16 || quantized.scale.bits == 32;
  return has_same_elements && has_same_scales &&
         quantized.zero_point.has_value() == is_asymmetric &&
         same_along(source.rows(), source.block.rows, format.block.rows) &&
         same_along(source.columns(), source.block.columns, format.block.columns);
}

json Encoding::quantization_config(const std::vector<std::string>& targets,
                                   const std::vector<std::string>& ignore) const {
  const auto arguments = [&](std::string_view strategy, bool is_dynamic) {
    json all{{"num_bits", runtime::format_of(format.element).bits},
             {"type", runtime::is_float(format.element) ? "float" : "int"},
             {"strategy", strategy},
             {"symmetric", !is_asymmetric},
             {"dynamic", is_dynamic}};
    if (strategy.ends_with("group")) all["group_size"] = format.block.columns;
    if (strategy == "block") all["block_structure"] = {format.block.rows, format.block.columns};
    return all;
  };
  json weights = arguments(format.strategy, false);
  if (scale_format == Dtype::e8m0) weights["scale_dtype"] = "torch.uint8";
  if (scale_format == Dtype::e4m3fn) weights["scale_dtype"] = "torch.float8_e4m3fn";
  const json group{
      {"targets", targets},
      {"format", format.layout},
      {"weights", weights},
      {"input_activations",
       format.activation_strategy.empty() ? json() : arguments(format.activation_strategy, true)},
      {"output_activations", nullptr}};
  return {{"quant_method", "compressed-tensors"},
          {"format", format.layout},
          {"quantization_status", "compressed"},
          {"config_groups", {{"group_0", group}}},
          {"ignore", ignore}};
}

bool is_mxfp4(const SourceTensor& source) {
  return source.quantized && source.elements.dtype == Dtype::e2m1 &&
         source.quantized->scale.dtype == Dtype::e8m0;
}

}  // namespace wavecast::cli::convert
