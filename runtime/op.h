// What an op declares. `warm`, `show` and `wavecast_prepare` know an op through this alone.
#pragma once

#include <any>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/program.h"
#include "runtime/tensor.h"
#include "wavecast/wavecast.hpp"

namespace wavecast::runtime {

class Kernel;
struct Op;

enum class KeyType : uint8_t {
  format,
  narrow_format,  // a format, of which "all" is the floats of up to 32 bits
  round,
  boolean,
  choice,
  text,  // never split at commas; an op has one at most
  integer,
  real,
  operand,  // an input that may be left out: its format, or a Presence
};

// What an operand key says, if it names no format.
enum class Presence : uint8_t { none = 64, usual_format, scalar };

struct Key {
  std::string_view name;
  KeyType type;
  bool required;
  std::string_view help;
  std::span<const std::string_view> choices;
};

// A word that gives one input a format of its own, as in y=f32, or makes it a scalar.
struct OperandWord {
  std::string name;
  std::optional<Dtype> dtype;  // nothing for a scalar

  auto operator<=>(const OperandWord&) const = default;
};

// An op and a value for each of its keys: all that decides a kernel's source, given a target.
class Spec {
 public:
  explicit Spec(const Op& op) : op_(&op) { values_.fill(kUnset); }

  [[nodiscard]] const Op& op() const { return *op_; }

  // `key` is an index into op().keys.
  [[nodiscard]] bool has(size_t key) const { return values_.at(key) != kUnset; }
  template <class T>
  [[nodiscard]] T get(size_t key, T fallback) const {
    return has(key) ? static_cast<T>(values_.at(key)) : fallback;
  }
  template <class T>
  [[nodiscard]] T get(size_t key) const {
    return static_cast<T>(get(key, 0));
  }
  template <class T>
  void set(size_t key, T value) {
    values_.at(key) = static_cast<int32_t>(value);
  }
  void unset(size_t key) { values_.at(key) = kUnset; }

  [[nodiscard]] float real(size_t key) const { return std::bit_cast<float>(values_.at(key)); }
  void set_real(size_t key, float value) { values_.at(key) = std::bit_cast<int32_t>(value); }

  // The value of the op's text key.
  [[nodiscard]] const std::string& quoted() const { return quoted_; }
  void set_quoted(size_t key, std::string text) {
    set(key, 0);
    quoted_ = std::move(text);
  }

  [[nodiscard]] const std::vector<OperandWord>& operands() const { return operands_; }
  std::vector<OperandWord>& operands() { return operands_; }
  [[nodiscard]] const OperandWord* operand(std::string_view name) const;

  // The form that specs are parsed from.
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Spec&) const = default;

 private:
  // As a real this is -0, which is read as 0.
  static constexpr int32_t kUnset = INT32_MIN;
  const Op* op_;
  std::array<int32_t, 36> values_{};
  std::string quoted_;
  std::vector<OperandWord> operands_;
};

// What `normalise` throws for a key that the rest of the spec has no use for.
struct UnusedKey : Error {
  UnusedKey(size_t key, const std::string& message)
      : Error(WAVECAST_INVALID_ARGUMENT, message), key(key) {}
  size_t key;
};

// A tensor that a kernel takes.
struct Port {
  std::string name;
  std::string role;  // in errors, after "the"
  Dtype dtype;
  int bits;  // of an element in memory
};

struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> reals;  // scalars that every launch gives
  std::vector<std::string> optional_reals;
  std::any details;  // whatever else the op would rather not work out at each launch
};

// What an op keeps between the launches of one kernel.
struct OpState {
  OpState() = default;
  OpState(const OpState&) = delete;
  OpState& operator=(const OpState&) = delete;
  virtual ~OpState() = default;
};

struct Op {
  std::string_view name;
  std::string_view help;
  std::span<const Key> keys;
  std::string_view operand_help;               // empty if it takes no OperandWord
  std::span<const std::string_view> variants;  // the main one first
  std::span<const std::string_view> counters;  // scalars that a launch may give

  // The names of its inputs, scalars included, in order. The spec has its required keys.
  std::vector<std::string> (*input_names)(const Spec& spec);
  // Fills in defaults and drops what cannot affect a result, so that equal kernels have equal
  // specs. The rest take such a spec.
  void (*normalise)(Spec& spec);
  Signature (*signature)(const Spec& spec);
  jit::Program (*program)(const Spec& spec, size_t variant, const jit::Target& target);
  // In these two, the counts of tensors and the names of scalars have been checked.
  Shape (*output_shape)(const Kernel& kernel, std::span<const wavecast_tensor> inputs,
                        size_t index);
  void (*launch)(Kernel& kernel, const wavecast_launch_args& args);

  // These are null for an elementwise op. A spec has the first few of the op's variants.
  size_t (*variant_count)(const Spec& spec);
  size_t (*workspace_size)(const Kernel& kernel, std::span<const wavecast_tensor> inputs);
  std::unique_ptr<OpState> (*make_state)();

  [[nodiscard]] bool is_elementwise() const { return workspace_size == nullptr; }
};

std::span<const Op* const> all_ops();
const Op& find_op(std::string_view name);
std::optional<size_t> find_key(const Op& op, std::string_view name);

std::span<const std::string_view> variants_of(const Spec& spec);
// `owner` has the variants, and is named in the error.
size_t find_variant(std::string_view owner, std::span<const std::string_view> variants,
                    std::string_view name);

// Null if the launch has none of that name.
const wavecast_scalar* find_scalar(const wavecast_launch_args& args, std::string_view name);

}  // namespace wavecast::runtime
