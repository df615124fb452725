#include "runtime/ops/rows/quantization.h"

#include "jit/error.h"
#include "runtime/float_environment.h"

namespace wavecast::runtime::rows {
namespace {

constexpr int kLargestBlock = 1 << 30;

bool is_element(Dtype dtype, int integer_bits) {
  const Format& format = format_of(dtype);
  if (is_float(dtype)) return format.bits <= 8 && format.encoding != Encoding::exponent;
  return dtype != Dtype::boolean && format.bits <= integer_bits;
}

float largest_element(Dtype dtype) {
  const Format& format = format_of(dtype);
  if (is_float(dtype)) return largest_float(dtype);
  const int bits = format.bits - (format.encoding == Encoding::signed_integer ? 1 : 0);
  return static_cast<float>((1U << std::min(bits, 16)) - 1);
}

void check_size(const Spec& spec, std::string_view name) {
  const int size = get(spec, name, 1);
  if (size < 1 || size > kLargestBlock) reject("{} is from 1 to 2^30, not {}", name, size);
}

void settle_given_scales(Spec& spec, const SchemeRules& scheme, Dtype element) {
  const bool may_be_scalar = scheme.coverage == Coverage::tensor;
  settle_operand(spec, "scale",
                 {.usual_format = scheme.scale_format,
                  .is_usually_there = is_dequantize(spec) || scheme.coverage == Coverage::axis,
                  .may_be_scalar = may_be_scalar});
  if (get(spec, "scale", Presence::scalar) == Presence::none) {
    reject("scale cannot be left out here");
  }
  require_float(spec, "scale");
  const Dtype scale = operand_format(spec, "scale").value_or(scheme.scale_format);
  if (scheme.recipe != Recipe::ratio && scale != scheme.scale_format) {
    reject("the scales of {} are {}, not {}", scheme.name, name_of(scheme.scale_format),
           name_of(scale));
  }

  settle_operand(spec, "zero_point", {.usual_format = element, .may_be_scalar = may_be_scalar});
  if (!has(spec, "scale") || is_float(element) || scheme.recipe != Recipe::ratio) {
    refuse(spec, {"zero_point"}, "integer elements with given scales, outside mx and nvfp4");
  }
  const Dtype zero = operand_format(spec, "zero_point").value_or(Dtype::i8);
  const int zero_bits = is_dequantize(spec) ? 32 : std::max(format_of(element).bits, 8);
  if (is_float(zero) || !is_element(zero, zero_bits)) {
    reject("zero_point is {}, but has to be an integer of up to {} bits", name_of(zero), zero_bits);
  }

  const bool needs_global = scheme.has_global_scale && has(spec, "scale");
  settle_operand(
      spec, "global_scale",
      {.usual_format = Dtype::f32, .is_usually_there = needs_global, .may_be_scalar = true});
  if (!scheme.has_global_scale) refuse(spec, {"global_scale"}, "scheme=nvfp4");
  if (operand_format(spec, "global_scale").value_or(Dtype::f32) != Dtype::f32) {
    reject("global_scale has to be f32");
  }
}

void settle_scales(Spec& spec, Dtype element) {
  const SchemeRules& scheme = rules_of(get<Scheme>(spec, "scheme"));
  settle_given_scales(spec, scheme, element);
  drop_if(spec, "scale_layout", ScaleLayout::row_major);
  if (scheme.coverage != Coverage::group) {
    refuse(spec, {"group", "scale_layout"}, "the schemes group, block, mx and nvfp4");
  }
  if (scheme.block_rows == 1) refuse(spec, {"block_rows"}, "scheme=block");
  if (scheme.coverage != Coverage::axis && (!scheme.takes_any_axis || !has(spec, "scale"))) {
    drop_if(spec, "axis", -1);
    refuse(spec, {"axis"}, "scheme=axis, and scheme=group with given scales");
  }
  check_size(spec, "group");
  check_size(spec, "block_rows");
  drop_if(spec, "group", scheme.group);
  drop_if(spec, "block_rows", scheme.block_rows);
  drop_if(spec, "axis", -1);
  if (has(spec, "axis")) refuse(spec, {"scale_layout"}, "groups along the last axis");
  if (get<ScaleLayout>(spec, "scale_layout") >= ScaleLayout::aiter &&
      format_of(scheme.scale_format).bits != 8) {
    reject("the tiled scale layouts are for mx and nvfp4: choose row_major or column_major");
  }
}

void check_recipe_numbers(const Spec& spec, const Quantization& recipe, Dtype element) {
  const float least = recipe.rules().recipe == Recipe::power_of_two ? 2 : 0x1p-20F;
  if (recipe.max < least || recipe.max > largest_element(element)) {
    reject("max is {}, but for {} here it has to be from {} to {}", recipe.max, name_of(element),
           least, largest_element(element));
  }
  for (const char* name : {"ub", "min_amax", "min_scale"}) {
    if (real(spec, name) < 0) reject("{} is {}, but cannot be negative", name, real(spec, name));
  }
}

void settle_recipe(Spec& spec, Dtype element) {
  const Quantization recipe(spec);
  const bool computes = recipe.scales != Scales::given;
  for (const char* name : {"reciprocal_max", "reciprocal_amax", "pow2"}) drop_if(spec, name, false);
  drop_if(spec, "scale_round", ScaleRound::floor);
  if (!computes || !recipe.has_float_recipe()) {
    refuse(spec, {"ub", "min_amax", "min_scale", "reciprocal_max", "pow2"},
           "f32 scales that the kernel computes");
  }
  if (recipe.scales != Scales::in_pass || !recipe.has_float_recipe()) {
    refuse(spec, {"reciprocal_amax"}, "computed scales per token, or per group of 2^k up to 256");
  }
  if (!computes || recipe.rules().recipe != Recipe::power_of_two) {
    refuse(spec, {"scale_round"}, "mx scales that the kernel computes");
  }
  if (!recipe.has_float_recipe()) {
    drop_if(spec, "reciprocal", true);
    refuse(spec, {"reciprocal"}, "schemes with f32 scales: mx and nvfp4 always multiply");
  }
  if (has(spec, "reciprocal_amax") && !recipe.reciprocal) {
    reject("reciprocal_amax=true multiplies, so it cannot go with reciprocal=false");
  }
  drop_if(spec, "reciprocal", recipe.rules().multiplies || has(spec, "reciprocal_amax"));
  if (is_float(element)) drop_if_real(spec, "max", largest_element(element));
  check_recipe_numbers(spec, recipe, element);
  if (computes && format_of(element).encoding == Encoding::unsigned_integer) {
    reject("computed scales are symmetric, so {} needs given ones: add scale= and zero_point=",
           name_of(element));
  }
  if (recipe.scales == Scales::measured && !recipe.has_float_recipe()) {
    reject("group is {}, but for mx and nvfp4 it has to be a power of two up to {}", recipe.group,
           kLargestGroup);
  }
}

}  // namespace

Quantization::Quantization(const Spec& spec)
    : scheme(get<Scheme>(spec, "scheme")),
      scale_format(operand_format(spec, "scale").value_or(rules().scale_format)),
      layout(get<ScaleLayout>(spec, "scale_layout")),
      group(get(spec, "group", rules().group)),
      block_rows(get(spec, "block_rows", rules().block_rows)),
      axis(has(spec, "axis") || rules().coverage == Coverage::axis
               ? std::optional(get(spec, "axis", -1))
               : std::nullopt),
      scale_round(get<ScaleRound>(spec, "scale_round")),
      reciprocal(get(spec, "reciprocal", rules().multiplies || has(spec, "reciprocal_amax"))),
      clamps(has(spec, "max")),
      max(is_dequantize(spec) ? 1 : real(spec, "max", largest_element(get<Dtype>(spec, "to")))),
      min_amax(real(spec, "min_amax", rules().min_amax)),
      min_scale(real(spec, "min_scale")) {
  if (rules().least_scale_steps > 0 && !has(spec, "min_scale")) {
    const DefaultFloatEnvironment environment;
    const volatile float steps =
        max * rules().least_scale_steps;  // so that the division is done here
    const volatile float least = 1 / steps;
    min_scale = least;
  }
  if (has(spec, "scale")) return;
  const bool fits_a_warp = group > 0 && group == run() && block_rows == 1;
  scales = rules().coverage == Coverage::row || fits_a_warp ? Scales::in_pass : Scales::measured;
  measures_tensor = rules().coverage == Coverage::tensor ||
                    (rules().has_global_scale && !has(spec, "global_scale"));
}

void settle_quantize(Spec& spec) {
  require_float(spec, "from");
  const Dtype to = get(spec, "to", rules_of(get<Scheme>(spec, "scheme")).element);
  if (!is_element(to, 16)) {
    reject("to is {}, but elements are fp8, fp6, fp4 or integers of up to 16 bits{}", name_of(to),
           find_key(spec.op(), "via") ? "; via= gives the format before quantising" : "");
  }
  set(spec, "to", to);
  settle_common_keys(spec);
  refuse(spec, {"saturate"}, "results that are not quantised: quantising always saturates");
  settle_scales(spec, to);
  settle_recipe(spec, to);
}

void settle_dequantize(Spec& spec) {
  const auto from = get<Dtype>(spec, "from");
  if (!is_element(from, 32)) {
    reject("from is {}, but elements are fp8, fp6, fp4 or integers of up to 32 bits",
           name_of(from));
  }
  set(spec, "to", get(spec, "to", Dtype::f32));
  require_float(spec, "to");
  settle_common_keys(spec);
  settle_scales(spec, from);
}

void settle_fusion(Spec& spec) {
  require_float(spec, "from");
  const auto from = get<Dtype>(spec, "from");
  if (find_key(spec.op(), "unquantized")) drop_if(spec, "unquantized", false);
  drop_if(spec, "axis", -1);
  if (!has(spec, "scale") && rules_of(get<Scheme>(spec, "scheme")).coverage != Coverage::axis) {
    refuse(spec, {"axis"}, "given scales: this op works along the last axis alone");
  }
  if (!has(spec, "scheme")) {
    for (const Key& key : kFusionKeys) {
      if (key.type == KeyType::operand) drop_if(spec, key.name, Presence::none);
      refuse(spec, {key.name}, "quantising the result: add scheme=");
    }
    set(spec, "to", get(spec, "to", from));
    require_float(spec, "to");
    settle_common_keys(spec);
    return;
  }
  settle_quantize(spec);
  require_float(spec, "via");
  drop_if(spec, "via", from);
  const Quantization recipe(spec);
  if (recipe.measures_tensor) {
    reject(
        "one pass cannot find a whole tensor's amax: give {0}=f32 or {0}=scalar, or run quantize "
        "afterwards",
        recipe.rules().has_global_scale ? "global_scale" : "scale");
  }
  if (recipe.scales == Scales::measured) {
    reject(
        "one pass can only compute scales per token, or per group of 2^k up to {} in one row: "
        "run quantize afterwards",
        kLargestGroup);
  }
}

}  // namespace wavecast::runtime::rows
