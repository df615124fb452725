#include "runtime/elementwise/elementwise.h"

#include <algorithm>

#include "base/error.h"

namespace wavecast::runtime::elementwise {
namespace {

bool has_packable_input(const Spec& spec) {
  return (spec.has(kFrom) && is_packable(spec.get<Dtype>(kFrom))) ||
         std::ranges::any_of(spec.operands(), [](const InputFormatWord& operand) {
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
  std::vector<InputFormatWord> operands;
  for (const std::string& name : names) {
    const InputFormatWord* given = spec.operand(name);
    if (given == nullptr && !spec.has(kFrom)) {
      reject("'{0}' has no format: give from= for all the inputs, or {0}= for this one", name);
    }
    operands.push_back(given != nullptr ? *given : InputFormatWord{name, spec.get<Dtype>(kFrom)});
  }
  spec.operands() = std::move(operands);
  spec.unset(kFrom);
}

Dtype common_format(const Spec& spec) {
  std::optional<Dtype> common;
  for (const InputFormatWord& operand : spec.operands()) {
    if (operand.dtype) common = !common || common == operand.dtype ? *operand.dtype : Dtype::f32;
  }
  return common.value_or(spec.get<Dtype>(kFrom));
}

void normalise_keys(Spec& spec) {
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
  const InputFormatWord* operand = spec.operand(name);
  return operand != nullptr ? operand->dtype : spec.get<Dtype>(kFrom);
}

std::optional<Dtype> result_format(const Spec& spec, std::string_view /*name*/) {
  return spec.get<Dtype>(kTo);
}

}  // namespace wavecast::runtime::elementwise
