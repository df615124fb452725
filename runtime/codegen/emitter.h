// Writes a graph out as the body of a kernel. This is the part that GPUs and the CPU share: finding
// an item's rows, naming values, and walking a long row's tiles.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/codegen/graph.h"

namespace wavecast::codegen {

// Besides the tensors' rows, a body defines these names for stages and prologues:
//
//   row, part       which item this is
//   lane, threads   this thread's place in the item's thread group, and that group's size
//   first, length   the columns of the current tile
class Emitter {
 public:
  explicit Emitter(Graph& graph) : graph_(graph) {}
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

  // The function `run`, which the entry point calls.
  virtual std::string source() = 0;

 protected:
  // The texts of $at, $column and $count.
  struct Position {
    std::string at = "0";
    std::string column = "0";
    std::string count = "kLanes";
  };

  // An instance is one of the packs or runs that the code holds at once.
  virtual Position position(Level level, int instance) = 0;
  // A group's value, as a pack's stage takes it.
  virtual std::string group_operand(Value value, int pack) = 0;
  // Writes what it needs, and returns an expression.
  virtual std::string reduction(Value value, int instance) = 0;
  // How many packs the code holds at once.
  [[nodiscard]] virtual int packs() const = 0;
  // Writes the stores of the current tile, at Level::group and Level::pack.
  virtual void write_stores(std::span<const Value> effects) = 0;
  // Runs once a phase's scope is open.
  virtual void begin_phase(std::span<const Value> /*effects*/) {}
  // Runs once a value is written.
  virtual void computed(Value /*value*/, const std::string& /*name*/) {}

  // Once `item`, `lane` and `threads` are defined, this writes the rest of the body.
  void write_item();
  std::string take_text() { return std::move(text_); }

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * scopes_.size(), ' ');
    text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }
  // What is written inside a block is forgotten at its end.
  void block(const std::string& head, const std::function<void()>& body,
             std::string_view tail = "");

  // Writes the value, unless that has been done, and gives its name.
  std::string value(Value which, int instance = 0);
  // A node's text, with its arguments and position filled in.
  std::string expand(Value which, int instance);
  void define(Value which, int instance, std::string name);
  [[nodiscard]] bool is_defined(Value which, int instance = 0) const;

  // The roots, and what they need that is not defined yet, in the order of the graph.
  [[nodiscard]] std::vector<Value> needed_by(std::span<const Value> roots) const;
  // Writes those up to that level, so that a loop does not repeat them.
  void hoist(std::span<const Value> roots, Level level);
  // A reduction's argument, with the lanes outside the row made harmless.
  std::string reduced_pack(const Node& node, int pack);

  [[nodiscard]] bool is(Addressing addressing) const {
    return graph_.variant.addressing == addressing;
  }
  // Whether the rows' pointers start at the item's first column, so that offsets have 32 bits.
  [[nodiscard]] bool pointers_start_at_item() const;
  static std::string_view reduction_name(const Node& node);

  Graph& graph_;

 private:
  void locate_flat_item();
  void locate_item();
  void find_offsets();
  void open_row(Tensor tensor);
  void write_phase(std::span<const Value> effects);
  void write_columns(std::span<const Value> effects);
  void for_each_tile(const std::function<void()>& body);
  std::string merge_tiles(Value merge);
  std::string argument(const Node& node, size_t index, int instance);
  // Null if the value has not been written in an open scope.
  [[nodiscard]] const std::string* find_name(Value which, int instance) const;
  // Whether a pack's stage takes this argument from the groups that the pack lies in.
  [[nodiscard]] bool spreads(const Node& node, Value argument) const;
  void write_value(Value which, int instance);
  void write_rare(Value which);
  [[nodiscard]] std::string steps_along(Tensor tensor, std::string_view axis,
                                        std::string_view coordinate) const;

  std::string text_;
  std::vector<std::map<std::pair<Value, int>, std::string>> scopes_{1};
  int merges_ = 0;
  bool has_result_column_ = false;
};

std::string gpu_source(Graph& graph);
std::string cpu_source(Graph& graph);

}  // namespace wavecast::codegen
