// The quantisation schemes. docs/quantization.md gives their arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "wavecast/format.h"

namespace wavecast::runtime::rows {

// In the order of kSchemes.
enum class Scheme : uint8_t { tensor, token, group, block, mx, nvfp4, axis };

// What shares a scale.
enum class Granularity : uint8_t {
  tensor,
  row,
  group,  // adjacent elements of a row, or of block_rows rows
  axis,   // the elements with one index along an axis; such scales are always given
};

// How an amax becomes a scale.
enum class ScaleRecipe : uint8_t {
  ratio,         // amax / M, in f32
  power_of_two,  // a power of two from amax's exponent, as in MX
  two_level,     // a narrow float, relative to a scale for the whole tensor, as in NVFP4
};

struct SchemeRules {
  std::string_view name;
  Granularity granularity;
  ScaleRecipe recipe = ScaleRecipe::ratio;
  Dtype scale_format = Dtype::f32;
  bool has_global_scale = false;
  bool takes_any_axis = false;  // with given scales, groups may run along any axis

  // The scheme's defaults for to=, group=, block_rows=, reciprocal=, min_amax= and min_scale=.
  Dtype element = Dtype::e4m3fn;
  int group = 0;
  int block_rows = 1;
  bool reciprocal = false;
  float min_amax = 0;
  float min_scale_divisor = 0;  // if not 0, min_scale is 1 / (M * min_scale_divisor)
};

// clang-format off
inline constexpr auto kSchemes = std::to_array<SchemeRules>({
    {.name = "tensor", .granularity = Granularity::tensor, .reciprocal = true},
    {.name = "token", .granularity = Granularity::row, .min_scale_divisor = 512},
    {.name = "group", .granularity = Granularity::group, .takes_any_axis = true, .group = 128,
     .min_amax = 1e-10F},
    {.name = "block", .granularity = Granularity::group, .group = 128, .block_rows = 128,
     .reciprocal = true, .min_amax = 1e-4F},
    {.name = "mx", .granularity = Granularity::group, .recipe = ScaleRecipe::power_of_two,
     .scale_format = Dtype::e8m0, .group = 32},
    {.name = "nvfp4", .granularity = Granularity::group, .recipe = ScaleRecipe::two_level,
     .scale_format = Dtype::e4m3fn, .has_global_scale = true, .element = Dtype::e2m1, .group = 16},
    {.name = "axis", .granularity = Granularity::axis},
});
// clang-format on

inline constexpr auto kSchemeNames = [] {
  std::array<std::string_view, kSchemes.size()> names;
  std::ranges::transform(kSchemes, names.begin(), &SchemeRules::name);
  return names;
}();

constexpr const SchemeRules& rules_of(Scheme scheme) {
  return kSchemes.at(static_cast<size_t>(scheme));
}

}  // namespace wavecast::runtime::rows
