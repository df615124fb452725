// The keys of quantisation, for the ops that quantise or dequantise.
#pragma once

#include "runtime/ops/rows/keys.h"
#include "runtime/ops/rows/schemes.h"

namespace wavecast::runtime::rows {

enum class ScaleRound : uint8_t { floor, ceil, even, rceil };
enum class ScaleLayout : uint8_t { row_major, column_major, aiter, nvidia };

// Where a quantiser's scales come from.
enum class Scales : uint8_t {
  given,
  in_pass,   // from the values that an item holds
  measured,  // from several items' values, in the launches below
};
enum MeasuringPhase : uint8_t { kClear, kMeasure, kApply };

// The threads of a group share a warp of any size.
constexpr int kLargestGroup = 256;

// In the order of their enumerations.
inline constexpr auto kScaleRounds =
    std::to_array<std::string_view>({"floor", "ceil", "even", "rceil"});
inline constexpr auto kScaleLayouts =
    std::to_array<std::string_view>({"row_major", "column_major", "aiter", "nvidia"});

// clang-format off
constexpr auto scale_keys(bool needs_scheme) {
  return std::to_array<Key>({
      {"scheme", KeyType::choice, needs_scheme,
       "what shares a scale: tensor, token, group, block, mx, nvfp4 or axis", kSchemeNames},
      {"group", KeyType::integer, false,
       "how many elements share a scale; default: 128, 32 for mx, 16 for nvfp4"},
      {"block_rows", KeyType::integer, false, "how many rows share a block's scale; default: 128"},
      {"axis", KeyType::integer, false, "along which given scales change; default: -1"},
      {"scale", KeyType::operand, false,
       "the format of given scales, or 'scalar' for one that is given at launch"},
      {"zero_point", KeyType::operand, false, "the format of given zero points, or 'scalar'"},
      {"global_scale", KeyType::operand, false, "f32 or 'scalar', if nvfp4's is given"},
      {"scale_layout", KeyType::choice, false, "row_major, column_major, aiter or nvidia",
       kScaleLayouts},
  });
}

inline constexpr auto kRecipeKeys = std::to_array<Key>({
    {"max", KeyType::real, false, "M, the largest element; default: the format's"},
    {"ub", KeyType::real, false, "an upper bound on amax; a launch may give another"},
    {"min_amax", KeyType::real, false, "a floor under amax"},
    {"min_scale", KeyType::real, false, "a floor under the scale"},
    {"reciprocal", KeyType::boolean, false, "true for x * (1 / s), false for x / s"},
    {"reciprocal_max", KeyType::boolean, false, "true for s = amax * (1 / M)"},
    {"reciprocal_amax", KeyType::boolean, false, "true for x * (M / amax)"},
    {"pow2", KeyType::boolean, false, "true to round f32 scales up to powers of two"},
    {"scale_round", KeyType::choice, false, "for mx: floor, ceil, even or rceil", kScaleRounds},
});

// For an op that may quantise its result.
inline constexpr auto kFusionKeys = join(scale_keys(false), kRecipeKeys, std::to_array<Key>({
    {"via", KeyType::narrow_format, false, "the result's format before that; default: x's"},
    {"unquantized", KeyType::boolean, false, "true to write that result too"},
}));
// clang-format on

inline bool is_dequantize(const Spec& spec) { return !find_key(spec.op(), "max"); }

// What a normalised spec with a scheme says.
struct Quantization {
  Scheme scheme;
  Scales scales = Scales::given;
  bool measures_tensor = false;  // for its scale, or nvfp4's global one
  Dtype scale_format;
  ScaleLayout layout;
  int group;  // 0 if a row has one scale, or `axis` is the scheme
  int block_rows;
  std::optional<int> axis;
  ScaleRound scale_round;
  bool reciprocal;
  bool clamps;  // to `max`
  float max;
  float min_amax;
  float min_scale;

  explicit Quantization(const Spec& spec);

  [[nodiscard]] const SchemeRules& rules() const { return rules_of(scheme); }
  [[nodiscard]] bool has_float_recipe() const { return rules().recipe == Recipe::ratio; }
  [[nodiscard]] bool is_tiled() const { return layout >= ScaleLayout::aiter; }
  [[nodiscard]] bool is_measured() const { return measures_tensor || scales == Scales::measured; }
  // The largest power of two of adjacent elements that always share a scale, or 0 if a row does.
  [[nodiscard]] int run() const { return std::min(group & -group, kLargestGroup); }
};

// Each settles all the keys of kCommonKeys too. The last does so with or without a scheme.
void settle_quantize(Spec& spec);
void settle_dequantize(Spec& spec);
void settle_fusion(Spec& spec);

}  // namespace wavecast::runtime::rows
