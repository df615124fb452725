// What an op declares. The CLI, `warm` and the C API know an op through this alone.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/program.h"
#include "runtime/tensor.h"
#include "wavecast/wavecast.h"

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
};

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
  [[nodiscard]] T get(size_t key, T fallback = {}) const {
    return has(key) ? static_cast<T>(values_.at(key)) : fallback;
  }
  template <class T>
  void set(size_t key, T value) {
    values_.at(key) = static_cast<uint8_t>(value);
  }
  void unset(size_t key) { values_.at(key) = kUnset; }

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
  static constexpr uint8_t kUnset = 0xFF;
  const Op* op_;
  std::array<uint8_t, 16> values_{};
  std::string quoted_;
  std::vector<OperandWord> operands_;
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
};

std::span<const Op* const> all_ops();
const Op& find_op(std::string_view name);
size_t find_variant(const Op& op, std::string_view name);

// Null if the launch has none of that name.
const wavecast_scalar* find_scalar(const wavecast_launch_args& args, std::string_view name);

}  // namespace wavecast::runtime
