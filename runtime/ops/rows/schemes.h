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
enum class Coverage : uint8_t {
  tensor,
  row,
  group,  // adjacent elements of a row, and perhaps of several rows
  axis,   // the elements with one index along an axis; such scales are always given
};

// How an amax becomes a scale.
enum class Recipe : uint8_t {
  ratio,         // amax / M, in f32
  power_of_two,  // its exponent, as in MX
  two_level,     // a narrow float, under a scale for the whole tensor
};

struct SchemeRules {
  std::string_view name;
  Coverage coverage;
  Recipe recipe = Recipe::ratio;
  Dtype scale_format = Dtype::f32;
  bool has_global_scale = false;
  bool takes_any_axis = false;  // for its groups, if the scales are given

  // The defaults of its keys.
  Dtype element = Dtype::e4m3fn;
  int group = 0;
  int block_rows = 1;
  bool multiplies = false;
  float min_amax = 0;
  float least_scale_steps = 0;  // if not 0, min_scale is 1 / (M * this)
};

// clang-format off
inline constexpr auto kSchemes = std::to_array<SchemeRules>({
    {.name = "tensor", .coverage = Coverage::tensor, .multiplies = true},
    {.name = "token", .coverage = Coverage::row, .least_scale_steps = 512},
    {.name = "group", .coverage = Coverage::group, .takes_any_axis = true, .group = 128,
     .min_amax = 1e-10F},
    {.name = "block", .coverage = Coverage::group, .group = 128, .block_rows = 128,
     .multiplies = true, .min_amax = 1e-4F},
    {.name = "mx", .coverage = Coverage::group, .recipe = Recipe::power_of_two,
     .scale_format = Dtype::e8m0, .group = 32},
    {.name = "nvfp4", .coverage = Coverage::group, .recipe = Recipe::two_level,
     .scale_format = Dtype::e4m3fn, .has_global_scale = true, .element = Dtype::e2m1, .group = 16},
    {.name = "axis", .coverage = Coverage::axis},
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
