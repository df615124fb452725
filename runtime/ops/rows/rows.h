// Makes an Op of a row op's keys and Source.
#pragma once

#include "runtime/ops/rows/plan.h"

namespace wavecast::runtime::rows {

// In the order of rowwise::Form.
inline constexpr auto kVariants =
    std::to_array<std::string_view>({"aligned", "general", "ragged", "columns"});

// One line of a Config.
std::string constant(std::string_view name, bool value);
std::string constant(std::string_view name, float value);

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target);
Shape output_shape(const Kernel& kernel, std::span<const wavecast_tensor> inputs, size_t index);
size_t workspace_size(const Kernel& kernel, std::span<const wavecast_tensor> inputs);
std::unique_ptr<OpState> make_state();
void launch(Kernel& kernel, const wavecast_launch_args& given);
size_t variant_count(const Spec& spec);
std::vector<std::string> input_names(const Spec& spec);

template <void Settle(Spec&), Source Describe(const Spec&)>
constexpr Op make_op(std::string_view name, std::string_view help, std::span<const Key> keys,
                     size_t variants = 3) noexcept {
  return {.name = name,
          .help = help,
          .keys = keys,
          .variants = std::span(kVariants).first(variants),
          .counters = elementwise::kCounters,
          .input_names = input_names,
          .normalise =
              [](Spec& spec) {
                Settle(spec);
                drop_idle_packing(spec, Describe(spec));
              },
          .signature = [](const Spec& spec) { return signature(spec, Describe(spec)); },
          .program = program,
          .output_shape = output_shape,
          .launch = launch,
          .variant_count = variant_count,
          .workspace_size = workspace_size,
          .make_state = make_state};
}

extern const Op kQuantize;
extern const Op kDequantize;
extern const Op kRmsNorm;
extern const Op kLayerNorm;
extern const Op kSoftmax;
extern const Op kLogSoftmax;
extern const Op kSiluMul;
extern const Op kGeluMul;
extern const Op kReduce;

}  // namespace wavecast::runtime::rows
