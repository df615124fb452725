#include "runtime/ops/elementwise.h"

#include <fmt/format.h>

#include <algorithm>

#include "jit/error.h"

namespace wavecast::runtime::elementwise {
namespace {

bool has_packable_input(const Spec& spec) {
  return (spec.has(kFrom) && is_packable(spec.get<Dtype>(kFrom))) ||
         std::ranges::any_of(spec.operands(), [](const OperandWord& operand) {
           return operand.dtype && is_packable(*operand.dtype);
         });
}

}  // namespace

Round rounding(const Spec& spec) {
  return spec.get(kRound,
                  is_float(spec.get<Dtype>(kTo)) ? Round::nearest_even : Round::toward_zero);
}

bool saturates(const Spec& spec) {
  const auto to = spec.get<Dtype>(kTo);
  if (format_of(to).encoding == Encoding::finite) return true;
  return spec.get(kSaturate,
                  is_float(to) ? format_of(to).bits <= 8 : is_float(spec.get(kFrom, Dtype::f32)));
}

int output_bits(const Spec& spec) {
  return width_of(spec.get<Dtype>(kTo), spec.get(kToPacked, true));
}

void name_operands(Spec& spec, const std::vector<std::string>& names) {
  std::vector<OperandWord> operands;
  for (const std::string& name : names) {
    const OperandWord* given = spec.operand(name);
    if (given == nullptr && !spec.has(kFrom)) {
      reject("'{0}' has no format: give from= for all the inputs, or {0}= for this one", name);
    }
    operands.push_back(given != nullptr ? *given : OperandWord{name, spec.get<Dtype>(kFrom)});
  }
  spec.operands() = std::move(operands);
  spec.unset(kFrom);
}

Dtype common_format(const Spec& spec) {
  std::optional<Dtype> common;
  for (const OperandWord& operand : spec.operands()) {
    if (operand.dtype) common = !common || common == operand.dtype ? *operand.dtype : Dtype::f32;
  }
  return common.value_or(spec.get<Dtype>(kFrom));
}

void settle_keys(Spec& spec) {
  const auto to = spec.get<Dtype>(kTo);
  spec.set(kRound, rounding(spec));
  spec.set(kSaturate, saturates(spec));
  if (to == Dtype::boolean) spec.unset(kRound);
  if (to == Dtype::boolean || format_of(to).encoding == Encoding::finite) spec.unset(kSaturate);
  if (spec.get(kFromPacked, true) || !has_packable_input(spec)) spec.unset(kFromPacked);
  if (output_bits(spec) == format_of(to).bits) spec.unset(kToPacked);
  if (!spec.get<bool>(kPortable)) spec.unset(kPortable);
}

std::optional<Dtype> input_format(const Spec& spec, std::string_view name) {
  const OperandWord* operand = spec.operand(name);
  return operand != nullptr ? operand->dtype : spec.get<Dtype>(kFrom);
}

std::optional<Dtype> result_format(const Spec& spec, std::string_view /*name*/) {
  return spec.get<Dtype>(kTo);
}

std::vector<std::string> operand_names(const Spec& spec) {
  const Op& op = spec.op();
  return op.named_inputs != nullptr ? op.named_inputs(spec)
                                    : std::vector{std::string(op.inputs[0].name)};
}

Signature signature(const Spec& spec) {
  Signature result;
  const TensorDeclaration& like = spec.op().inputs[0];
  const std::vector<std::string> names = operand_names(spec);
  for (const std::string& name : names) {
    const std::optional<Dtype> dtype = like.format(spec, name);
    if (!dtype) {
      result.reals.push_back(name);
      continue;
    }
    const int bits = width_of(*dtype, spec.get(kFromPacked, true));
    result.inputs.push_back({name, names.size() == 1 ? "input" : fmt::format("input '{}'", name),
                             *dtype, bits, like.shape});
    result.interface.operands.push_back({name, false, *dtype, bits});
  }
  const auto to = spec.get<Dtype>(kTo);
  result.outputs.push_back({"x", "output", to, output_bits(spec)});
  result.interface.operands.push_back({"x", true, to, output_bits(spec)});
  result.interface.general_axes = kMaxAxes - 1;
  return result;
}

int pack_lanes(const Op& op, const Signature& signature, size_t variant,
               const jit::Target& target) {
  if (!target.is_gpu_form()) return 32;
  const bool only_converts = op.named_inputs == nullptr;
  if (variant == kStrided || !only_converts) return 8;
  const int in = signature.inputs[0].bits;
  const int out = signature.outputs[0].bits;
  if (in == 6 || out == 6) return target.chip->fp6_lanes;
  // One 16-byte load, or more of wide elements so that the store is wide too. A thread stores
  // 64 bytes at most, or its neighbours' stores lie too far apart to be combined.
  return std::min({std::max(128 / in, 8), 512 / out, 32});
}

}  // namespace wavecast::runtime::elementwise
