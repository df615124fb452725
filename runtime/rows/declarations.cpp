#include "runtime/rows/declarations.h"

#include <fmt/format.h>

#include <limits>

namespace wavecast::runtime::rows {
namespace {

using FloatLimits = std::numeric_limits<float>;

// Nullopt unless the spec quantises with scales that the kernel computes.
std::optional<Quantization> computed_quantization(const Spec& spec) {
  if (!has(spec, "scheme") || has(spec, "scale")) return std::nullopt;
  return Quantization(spec);
}

}  // namespace

std::optional<Dtype> computed_scale_format(const Spec& spec, std::string_view /*name*/) {
  const std::optional<Quantization> quantization = computed_quantization(spec);
  return quantization ? std::optional(quantization->scale_format) : std::nullopt;
}

std::optional<Dtype> computed_global_scale_format(const Spec& spec, std::string_view /*name*/) {
  const std::optional<Quantization> quantization = computed_quantization(spec);
  const bool is_there =
      quantization && quantization->rules().has_global_scale && quantization->needs_tensor_amax;
  return is_there ? std::optional(Dtype::f32) : std::nullopt;
}

std::optional<Dtype> computed_zero_point_format(const Spec& spec, std::string_view /*name*/) {
  if (!has(spec, "symmetric")) return std::nullopt;
  const auto element = get<Dtype>(spec, "to");
  if (!is_packable(element)) return element;
  return format_of(element).encoding == Encoding::signed_integer ? Dtype::i8 : Dtype::u8;
}

std::optional<Dtype> unquantized_format(const Spec& spec, std::string_view name) {
  return has(spec, name) ? std::optional(get(spec, "via", get<Dtype>(spec, "from"))) : std::nullopt;
}

ScalarRange not_negative() {
  return {.low = 0, .high = FloatLimits::infinity(), .requirement = "has to be 0 or more"};
}

std::optional<ScalarRule> given_scale_rule(const Spec& spec, std::string_view name) {
  if (!is_scalar(spec, name)) return std::nullopt;
  if (is_dequantize(spec)) return ScalarRule{};
  return ScalarRule{.range = ScalarRange{.low = std::numeric_limits<double>::min(),
                                         .high = FloatLimits::max(),
                                         .requirement = "has to be finite and above 0"}};
}

std::optional<ScalarRule> zero_point_rule(const Spec& spec, std::string_view name) {
  if (!is_scalar(spec, name)) return std::nullopt;
  const auto element = get<Dtype>(spec, is_dequantize(spec) ? "from" : "to");
  const int64_t count = int64_t{1} << format_of(element).bits;
  const int64_t low = format_of(element).encoding == Encoding::signed_integer ? -count / 2 : 0;
  const int64_t high = low + count - 1;
  return ScalarRule{
      .range = ScalarRange{.low = static_cast<double>(low),
                           .high = static_cast<double>(high),
                           .is_whole = true,
                           .requirement = fmt::format("for {} it is a whole number from {} to {}",
                                                      name_of(element), low, high)}};
}

std::optional<ScalarRule> upper_bound_rule(const Spec& spec, std::string_view name) {
  const std::optional<Quantization> quantization = computed_quantization(spec);
  if (!quantization || !quantization->has_ratio_recipe()) return std::nullopt;
  return ScalarRule{real(spec, name, FloatLimits::infinity()), not_negative()};
}

}  // namespace wavecast::runtime::rows
