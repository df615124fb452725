// What the elementwise ops share: their first keys, their signature and their source.
#pragma once

#include <string>
#include <vector>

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
inline constexpr Key kToPackedKey{"to_packed", KeyType::boolean, false, "the same for the result"};
inline constexpr Key kPortableKey{"portable", KeyType::boolean, false,
    "true to use none of the target's conversion or packed instructions"};
// clang-format on

enum Variant : uint8_t { kContiguous, kStrided };
inline constexpr std::array<std::string_view, 2> kVariants = {"contiguous", "strided"};
inline constexpr std::array<std::string_view, 2> kCounters = {"seed", "offset"};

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

Signature signature(const Spec& spec);

// What a kernel does with one pack of each input. Its statements see the inputs x0, x1 and so on,
// `scalars`, `random`, the lane count N, and the constants kTo, kRound, kSaturate and kPath.
struct Body {
  std::string name;                   // in the kernel's symbol
  std::vector<std::string> includes;  // in wavecast/
  std::string statements;
  bool is_costly = false;  // beside a look-up
};

// How many lanes a pack has. It must not depend on a launch.
using LaneCount = int (*)(const Signature& signature, size_t variant, const jit::Target& target);
int lanes_for_math(const Signature& signature, size_t variant, const jit::Target& target);

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target, const Body& body,
                     LaneCount lanes);

// How many inputs the kernel's arguments have room for.
int slots_for(const Signature& signature);

}  // namespace wavecast::runtime::elementwise
