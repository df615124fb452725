#include "runtime/ops/rows/keys.h"

#include "jit/error.h"

namespace wavecast::runtime::rows {

size_t index_of(const Spec& spec, std::string_view name) {
  const std::optional<size_t> key = find_key(spec.op(), name);
  if (!key) fail(WAVECAST_INTERNAL_ERROR, "{} has no key '{}'", spec.op().name, name);
  return *key;
}

float real(const Spec& spec, std::string_view name, float fallback) {
  return has(spec, name) ? spec.real(index_of(spec, name)) : fallback;
}

void drop_if_real(Spec& spec, std::string_view name, float usual) {
  drop_if(spec, name, std::bit_cast<int32_t>(usual));
}

void refuse(const Spec& spec, std::initializer_list<std::string_view> names,
            std::string_view purpose) {
  for (const std::string_view name : names) {
    if (has(spec, name)) {
      throw UnusedKey(index_of(spec, name), fmt::format("{}= is only for {}", name, purpose));
    }
  }
}

std::optional<Dtype> operand_format(const Spec& spec, std::string_view name) {
  const int value = get(spec, name, kFormatCount);
  return value < kFormatCount ? std::optional(static_cast<Dtype>(value)) : std::nullopt;
}

bool is_scalar(const Spec& spec, std::string_view name) {
  return get(spec, name, Presence::none) == Presence::scalar;
}

void settle_operand(Spec& spec, std::string_view name, OperandRule rule) {
  const Presence given =
      get(spec, name, rule.is_usually_there ? Presence::usual_format : Presence::none);
  if (given == Presence::usual_format) set(spec, name, rule.usual_format);
  if (!rule.is_usually_there) drop_if(spec, name, Presence::none);
  if (given == Presence::scalar && !rule.may_be_scalar) {
    reject("{} is a tensor here, and cannot be one number", name);
  }
}

void require_float(const Spec& spec, std::string_view name) {
  const std::optional<Dtype> dtype = operand_format(spec, name);
  if (dtype && !is_float(*dtype)) {
    reject("{} is {}, but has to be a floating-point format", name, name_of(*dtype));
  }
}

void settle_common_keys(Spec& spec) {
  settle_operand(spec, "valid_rows", {.usual_format = Dtype::i32});
  const Dtype counts = operand_format(spec, "valid_rows").value_or(Dtype::i32);
  if (counts != Dtype::i32 && counts != Dtype::i64) {
    reject("valid_rows is {}, but has to be i32 or i64", name_of(counts));
  }
  const auto to = get<Dtype>(spec, "to");
  const bool saturates = format_of(to).bits <= 8 || !is_float(to);
  if (format_of(to).encoding == Encoding::finite) spec.unset(elementwise::kSaturate);
  drop_if(spec, "saturate", saturates);
  drop_if(spec, "round", Round::nearest_even);
  drop_if(spec, "portable", false);
  drop_if(spec, "from_packed", true);
  drop_if(spec, "to_packed", true);
}

}  // namespace wavecast::runtime::rows
