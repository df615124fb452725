// The tensors and scalars that row ops share.
#pragma once

#include "runtime/ops/rows/quantization.h"

namespace wavecast::runtime::rows {

// An input that the key of the same name brings in.
constexpr TensorDeclaration optional_input(std::string_view name, ShapeRule shape,
                                           std::string_view help) {
  return {name, shape, help, operand_format};
}

std::optional<Dtype> computed_scale_format(const Spec& spec, std::string_view name);
std::optional<Dtype> computed_global_scale_format(const Spec& spec, std::string_view name);
std::optional<Dtype> unquantized_format(const Spec& spec, std::string_view name);

inline constexpr auto kX = elementwise::kOneInput;
inline constexpr std::array kScaleInputs{
    optional_input("scale", ShapeRule::scales, "scales that are given"),
    optional_input("zero_point", ShapeRule::scales, "their zero points"),
    optional_input("global_scale", ShapeRule::one, "NVFP4's scale for the whole tensor")};
inline constexpr std::array kValidRows{
    optional_input("valid_rows", ShapeRule::counts, "how many rows to work on")};

inline constexpr auto kResult = elementwise::kOneOutput;
inline constexpr auto kScaleOutputs = std::to_array<TensorDeclaration>(
    {{"scale", ShapeRule::scales, "scales that are computed", computed_scale_format},
     {"global_scale", ShapeRule::one, "NVFP4's, unless it is given",
      computed_global_scale_format}});
inline constexpr auto kUnquantized = std::to_array<TensorDeclaration>(
    {{"unquantized", ShapeRule::result, "the result before it is quantised", unquantized_format}});

ScalarRange not_negative();
std::optional<ScalarRule> given_scale_rule(const Spec& spec, std::string_view name);
std::optional<ScalarRule> zero_point_rule(const Spec& spec, std::string_view name);
std::optional<ScalarRule> upper_bound_rule(const Spec& spec, std::string_view name);

inline constexpr auto kGivenScalars = std::to_array<ScalarDeclaration>(
    {{"scale", "with scale=scalar", given_scale_rule},
     {"zero_point", "with zero_point=scalar", zero_point_rule},
     {"global_scale", "with global_scale=scalar", given_scale_rule}});
inline constexpr auto kScaleScalars = join(
    kGivenScalars,
    std::array{ScalarDeclaration{"ub", "replaces the spec's bound on amax", upper_bound_rule}});

}  // namespace wavecast::runtime::rows
