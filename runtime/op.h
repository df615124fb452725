// What an op declares. The CLI, `warm` and the C API know an op through this alone.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/program.h"
#include "wavecast/wavecast.h"

namespace wavecast::runtime {

class Kernel;
struct Op;

enum class KeyType : uint8_t { format, round, boolean };

struct Key {
  std::string_view name;
  KeyType type;
  bool required;
  std::string_view help;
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

  // The form that specs are parsed from.
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Spec&) const = default;

 private:
  static constexpr uint8_t kUnset = 0xFF;
  const Op* op_;
  std::array<uint8_t, 16> values_{};
};

struct Op {
  std::string_view name;
  std::string_view help;
  std::span<const Key> keys;
  std::span<const std::string_view> variants;  // the main one first
  std::span<const std::string_view> counters;  // scalar launch arguments
  size_t input_count;
  size_t output_count;

  // Fills in defaults and drops what cannot affect a result, so that equal kernels have equal
  // specs.
  void (*normalise)(Spec& spec);
  jit::Program (*program)(const Spec& spec, size_t variant, const jit::Target& target);
  // The counts of tensors and the names of scalars have been checked.
  void (*launch)(Kernel& kernel, const wavecast_launch_args& args);
};

std::span<const Op* const> all_ops();
const Op& find_op(std::string_view name);
size_t find_variant(const Op& op, std::string_view name);

// The counter of that name, or zero.
wavecast_counter find_counter(const wavecast_launch_args& args, std::string_view name);

}  // namespace wavecast::runtime
