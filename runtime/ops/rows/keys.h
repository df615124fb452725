// The keys that row ops share, and their values by name.
#pragma once

#include <algorithm>

#include "runtime/ops/elementwise.h"

namespace wavecast::runtime::rows {

// Every op's first keys are at the places that elementwise::KeyIndex names.
// clang-format off
inline constexpr auto kCommonKeys = std::to_array<Key>({
    {"from", KeyType::format, true, "the format of x"},
    {"to", KeyType::format, false, "the result's format"},
    {"round", KeyType::round, false, "of the result; default: nearest_even"},
    {"saturate", KeyType::boolean, false, "default: true to 8 bits or fewer"},
    elementwise::kFromPackedKey,
    elementwise::kToPackedKey,
    elementwise::kPortableKey,
    {"valid_rows", KeyType::operand, false,
     "i32 or i64, for an input that counts the rows to work on, in all or per expert"},
});
// clang-format on

inline constexpr Key kStepwiseKey{"stepwise", KeyType::boolean, false,
                                  "true to round to x's format between the steps"};

// A key that the op lacks is never set.
inline bool has(const Spec& spec, std::string_view name) {
  const std::optional<size_t> key = find_key(spec.op(), name);
  return key && spec.has(*key);
}

size_t index_of(const Spec& spec, std::string_view name);

template <class T>
T get(const Spec& spec, std::string_view name, T fallback) {
  return has(spec, name) ? spec.get(index_of(spec, name), fallback) : fallback;
}

template <class T>
T get(const Spec& spec, std::string_view name) {
  return static_cast<T>(get(spec, name, 0));
}

float real(const Spec& spec, std::string_view name, float fallback = 0);

template <class T>
void set(Spec& spec, std::string_view name, T value) {
  spec.set(index_of(spec, name), value);
}

// These two drop a key whose value is the default.
template <class T>
void drop_if(Spec& spec, std::string_view name, T usual) {
  if (has(spec, name) && get<T>(spec, name) == usual) spec.unset(index_of(spec, name));
}
void drop_if_real(Spec& spec, std::string_view name, float usual);

// Throws UnusedKey if one of the keys is set: "NAME= is only for `purpose`".
void refuse(const Spec& spec, std::initializer_list<std::string_view> names,
            std::string_view purpose);

// The format of an operand, if it is a tensor.
std::optional<Dtype> operand_format(const Spec& spec, std::string_view name);
bool is_scalar(const Spec& spec, std::string_view name);

struct OperandRule {
  Dtype usual_format;
  bool is_usually_there = false;
  bool may_be_scalar = false;
};

// Leaves the key as a format, as a scalar, or absent.
void settle_operand(Spec& spec, std::string_view name, OperandRule rule);

// Checks that a key or operand, if it names a format, names a float.
void require_float(const Spec& spec, std::string_view name);

// For the keys in kCommonKeys, once `to` is set.
void settle_common_keys(Spec& spec);

}  // namespace wavecast::runtime::rows
