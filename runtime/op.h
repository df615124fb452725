// What an op declares. Its argument lists, checks, shapes, kernels and help all follow from that.
#pragma once

#include <algorithm>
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
#include "runtime/codegen/interface.h"
#include "runtime/tensor.h"
#include "wavecast/wavecast.hpp"

namespace wavecast::codegen {
class Graph;
}

namespace wavecast::runtime {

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

// How a tensor's shape follows from the call's. wavecast.h explains each rule.
enum class ShapeRule : uint8_t {
  x = WAVECAST_SHAPE_X,
  result = WAVECAST_SHAPE_RESULT,
  broadcast = WAVECAST_SHAPE_BROADCAST,
  scales = WAVECAST_SHAPE_SCALES,
  one = WAVECAST_SHAPE_ONE,
  counts = WAVECAST_SHAPE_COUNTS,
};

// A tensor that an op may take. An output may be an input's memory if both have the shape of the
// values.
struct TensorDeclaration {
  std::string_view name;
  ShapeRule shape;
  std::string_view help;
  // Its format under a normalised spec, or nothing if that leaves it out.
  std::optional<Dtype> (*format)(const Spec& spec, std::string_view name);
  bool is_optional = true;
};

// What a launch may give as a scalar's value.
struct ScalarRange {
  double low;
  double high;
  bool is_whole = false;
  std::string requirement;  // in errors, after "but"
};

struct ScalarRule {
  std::optional<float> fallback;  // nothing if every launch gives it
  std::optional<ScalarRange> range;
};

struct ScalarDeclaration {
  std::string_view name;
  std::string_view help;
  // Nothing if a normalised spec leaves it out.
  std::optional<ScalarRule> (*rule)(const Spec& spec, std::string_view name);
};

enum class Results : uint8_t {
  each,       // one for each element of x
  of_halves,  // x is the gates, and then as many other elements
  of_pairs,   // x is those in turn
  one_per_row,
};

// How a row op walks x.
struct Rows {
  Results results = Results::each;
  int axis = -1;
  bool keeps_axis = false;  // that it reduces
  int reductions = 0;       // over a whole row, one after the other
};

// A tensor that a kernel takes.
struct Port {
  std::string name;
  std::string role;  // in errors, after "the"
  Dtype dtype;
  int bits;  // of an element in memory
  ShapeRule shape = ShapeRule::result;
};

// What a normalised spec takes.
struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> reals;  // scalars that every launch gives
  std::vector<std::string> optional_reals;

  // The same as its kernels see it: the inputs and then the outputs are their first operands.
  codegen::Interface interface;
  codegen::ArgumentLayout layout;
  std::any details;  // whatever else the op would rather not work out at each launch
};

struct Op {
  std::string_view name;
  std::string_view help;
  std::span<const Key> keys;
  std::string_view operand_help;  // empty if it takes no OperandWord
  // In the order in which a launch passes them.
  std::span<const TensorDeclaration> inputs;
  std::span<const TensorDeclaration> outputs;
  std::span<const ScalarDeclaration> scalars;

  // Fills in defaults and drops what cannot affect a result, so that equal kernels have equal
  // specs. The functions below take such a spec.
  void (*normalise_keys)(Spec& spec);
  // Adds the op's arithmetic to a kernel.
  void (*stages)(const Spec& spec, codegen::Graph& graph);
  // Null for an elementwise op.
  Rows (*rows)(const Spec& spec);
  // For an elementwise op whose spec names its inputs, scalars included. It needs only the required
  // keys. Each input is like the first that is declared.
  std::vector<std::string> (*named_inputs)(const Spec& spec);

  // Scalars that any launch may give.
  static constexpr std::array<std::string_view, 2> kCounters = {"seed", "offset"};

  [[nodiscard]] bool is_elementwise() const { return rows == nullptr; }
  void normalise(Spec& spec) const;
  // In order, scalars included. The spec has its required keys.
  [[nodiscard]] std::vector<std::string> input_names(const Spec& spec) const;
  [[nodiscard]] Signature signature(const Spec& spec) const;
  // `variant` is an index into variants_of.
  [[nodiscard]] jit::Program program(const Spec& spec, size_t variant,
                                     const jit::Target& target) const;
};

std::span<const Op* const> all_ops();
const Op& find_op(std::string_view name);
std::optional<size_t> find_key(const Op& op, std::string_view name);

// The main one is first.
std::span<const codegen::Variant> variants_of(const Spec& spec, const jit::Target& target);
// Each name once.
std::vector<std::string_view> variant_names(std::span<const codegen::Variant> variants);
// Those of all the op's specs.
std::span<const std::string_view> variant_names(const Op& op);
// Gives the name as `names` spells it. `owner` has the variants, and is named in the error.
std::string_view find_variant(std::string_view owner, std::span<const std::string_view> names,
                              std::string_view name);

template <class T, size_t... Sizes>
constexpr auto join(const std::array<T, Sizes>&... lists) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): each is overwritten.
  std::array<T, (Sizes + ...)> all{};
  auto next = all.begin();
  ((next = std::ranges::copy(lists, next).out), ...);
  return all;
}

// Null if the launch has none of that name.
const wavecast_scalar* find_scalar(const wavecast_launch_args& args, std::string_view name);

}  // namespace wavecast::runtime
