// What the elementwise ops share: their first keys, their signature and their variants.
#pragma once

#include <string>
#include <vector>

#include "runtime/codegen/conversions.h"
#include "runtime/op.h"

namespace wavecast::runtime::elementwise {

// Indices into an op's keys. Its own start at kOwnKeys.
enum KeyIndex : uint8_t {
  kFrom,
  kTo,
  kRound,
  kSaturate,
  kFromPacked,
  kToPacked,
  kPortable,
  kOwnKeys
};

// clang-format off
inline constexpr Key kRoundKey{"round", KeyType::round, false,
    "default: nearest_even to floats, toward_zero to integers"};
inline constexpr Key kSaturateKey{"saturate", KeyType::boolean, false,
    "default: true to floats of 8 bits or fewer, and from floats to integers"};
inline constexpr Key kFromPackedKey{"from_packed", KeyType::boolean, false,
    "false if input elements under 8 bits take a byte each"};
inline constexpr Key kToPackedKey{"to_packed", KeyType::boolean, false,
    "false if result elements under 8 bits take a byte each"};
inline constexpr Key kPortableKey{"portable", KeyType::boolean, false,
    "true to use none of the target's conversion or packed instructions"};
// clang-format on

enum VariantIndex : uint8_t { kContiguous, kStrided };
inline constexpr auto kVariants = std::to_array<codegen::Variant>({
    {"contiguous", "", codegen::Addressing::flat, codegen::ThreadGroup::workgroup},
    {"strided", "", codegen::Addressing::general, codegen::ThreadGroup::within_warp},
});

// For TensorDeclaration::format.
std::optional<Dtype> input_format(const Spec& spec, std::string_view name);
std::optional<Dtype> result_format(const Spec& spec, std::string_view name);

inline constexpr auto kOneInput =
    std::to_array<TensorDeclaration>({{"x", ShapeRule::x, "the input", input_format, false}});
inline constexpr auto kOneOutput = std::to_array<TensorDeclaration>(
    {{"x", ShapeRule::result, "the result", result_format, false}});

// Of tensors, and of scalars.
constexpr size_t kMaxInputs = 16;

// Once the spec has a `to`, these take partial and normalised specs alike.
Round rounding(const Spec& spec);
bool saturates(const Spec& spec);
int output_bits(const Spec& spec);

// Replaces `from` with an operand for each name, in order.
void name_operands(Spec& spec, const std::vector<std::string>& names);

// The format of the tensor operands if they have one, and otherwise f32.
Dtype common_format(const Spec& spec);

// Sets the rounding and saturation, and drops the keys that make no difference to the formats.
void settle_keys(Spec& spec);

std::vector<std::string> operand_names(const Spec& spec);
Signature signature(const Spec& spec);

// How many lanes a pack has.
int pack_lanes(const Op& op, const Signature& signature, size_t variant, const jit::Target& target);

inline codegen::Rounding rounding_of(const Spec& spec) { return {rounding(spec), saturates(spec)}; }

}  // namespace wavecast::runtime::elementwise
