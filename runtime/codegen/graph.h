// One kernel as a graph of stages. An op adds the stages, each a call of a function in kernels_src/
// or a short expression. An emitter then writes them out as the source of one variant.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jit/target.h"
#include "runtime/codegen/interface.h"

namespace wavecast::codegen {

// How often a value changes along a row. A stage has the highest level of its arguments.
enum class Level : uint8_t { row, tile, group, pack };

// A node of the graph.
enum class Value : uint32_t {};
// An index into Interface::operands.
enum class Tensor : uint8_t {};

enum class Reduction : uint8_t {
  sum,                // of Floats, in the documented order
  maximum,            // of Floats, Words or Halves
  largest_magnitude,  // on a GPU: of Floats, ignoring quiet NaNs, as the bits of a float
};

struct Node {
  enum class Kind : uint8_t {
    expression,
    load,  // an expression that reads memory, and so comes before any store
    rare,  // its first argument, or where its second holds, its text
    tile_reduction,
    group_reduction,
    tile_merge,  // its text names the merger, and its value is a Partial
    effect,      // a statement
  };

  Kind kind = Kind::expression;
  Level level = Level::row;
  std::string type;
  // $0, $1 and so on are the arguments. $column is the place in the row, $at the same from where
  // the row's pointer is, and $count how many of a pack's lanes lie in the row.
  std::string text;
  std::vector<Value> arguments;
  Reduction reduction{};

  [[nodiscard]] bool reduces() const {
    return kind == Kind::tile_reduction || kind == Kind::group_reduction;
  }
  auto operator<=>(const Node&) const = default;
};

// An f32 as source text.
std::string literal(float value);

class Graph {
 public:
  Graph(const Interface& interface, const Variant& variant, const jit::Target& target, int lanes);

  const Interface& interface;
  const Variant& variant;
  const jit::Target& target;
  const int lanes;  // of a pack

  // `header` is in wavecast/.
  void include(std::string_view header);
  [[nodiscard]] bool includes(std::string_view header) const;
  // The same for a header of the device library.
  void include_library(std::string_view header = "convert_pack.h");

  // Equal stages are added once. A float that is the same for a whole pack can stand for Floats.
  Value stage(std::string type, std::string text, std::vector<Value> arguments = {});
  template <class... Values>
  Value floats(std::string text, Values... arguments) {
    return stage("Floats", std::move(text), {arguments...});
  }
  template <class... Values>
  Value real(std::string text, Values... arguments) {
    return stage("float", std::move(text), {arguments...});
  }
  template <class... Values>
  Value word(std::string text, Values... arguments) {
    return stage("u32", std::move(text), {arguments...});
  }

  // Gives arguments[0], or `text` in the rare case that the bool arguments[1] holds. One branch
  // serves many packs, so `text` has to be right when it does not hold too.
  Value rarely(std::string text, std::vector<Value> arguments);

  Value scalar(std::string_view name);
  // How many elements a reduction takes, as a float.
  Value length() { return real("args.geometry.length"); }
  // Where a pack or a group starts in its row, or where a reduction's result lies in its own.
  Value column(Level level);
  // The random bits of that place on.
  Value random(Level level);

  [[nodiscard]] std::optional<Tensor> find(std::string_view name, bool is_output) const;
  [[nodiscard]] Tensor input(std::string_view name) const;
  [[nodiscard]] Tensor output(std::string_view name) const;
  [[nodiscard]] const Operand& operand(Tensor tensor) const;

  // These move Codes of the operand's width in memory. The text `condition` may skip the load.
  Value load(Tensor tensor, std::string_view condition = {});
  // Half number `half` of a pack's worth of pairs, from a row that is twice as wide.
  Value load_pairs(Tensor tensor, int half);
  void store(Tensor tensor, Value codes);
  Value load_element(Tensor tensor, Value column);
  void store_element(Tensor tensor, Value column, Value code);
  void effect(std::string text, std::vector<Value> arguments);

  // A statement that runs for every item, before all else. It may return.
  void add_prologue(std::string statement) { prologue_.push_back(std::move(statement)); }
  // The effects from here on belong to the next launch of the same kernel.
  void end_phase() { phases_.emplace_back(); }

  Value reduce_tile(Reduction reduction, Value value);
  // The row's results, from one or two of each tile. `merger` is as SumOfTiles.
  std::vector<Value> merge_tiles(std::string merger, std::vector<Value> results);
  Value reduce_row(Reduction reduction, Value value);

  // A value at Level::group is the same over each run of so many columns: a power of two.
  void set_run(int columns) { run_ = columns; }
  Value reduce_group(Reduction reduction, Value value);

  // Where a row is walked again, this value is cheaper to store than to work out again.
  void keep(Value value) { kept_.push_back(value); }
  // Gives `floats`. On the CPU, a table replaces the one-argument stages that lead to it from
  // 16-bit `codes`.
  Value tabulate(Value floats, Value codes);
  // Lets the CPU look up the kernel's results, if they depend on one narrow input alone.
  void mark_costly() { is_costly_ = true; }

  [[nodiscard]] const Node& operator[](Value value) const;
  [[nodiscard]] size_t size() const { return nodes_.size(); }
  [[nodiscard]] const std::vector<std::string>& headers() const { return headers_; }
  [[nodiscard]] const std::vector<std::string>& prologue() const { return prologue_; }
  [[nodiscard]] const std::vector<std::vector<Value>>& phases() const { return phases_; }
  [[nodiscard]] const std::vector<Value>& kept() const { return kept_; }
  // The tensors that the stages so far may depend on.
  [[nodiscard]] const std::set<Tensor>& loaded() const { return loaded_; }
  [[nodiscard]] int run() const { return run_; }
  [[nodiscard]] bool is_costly() const { return is_costly_; }
  [[nodiscard]] bool has(Node::Kind kind) const;

  [[nodiscard]] bool has_fused_multiply_add() const {
    return target.processor != "x86-64" && target.processor != "x86-64-v2";
  }
  // Whether an item may have several tiles, which it then walks in a loop.
  [[nodiscard]] bool walks_tiles() const {
    return variant.addressing == Addressing::general && interface.reductions > 0;
  }
  [[nodiscard]] bool takes_tail_singly() const {
    return variant.addressing == Addressing::flat && target.is_gpu_form() &&
           interface.takes_tail_singly();
  }
  // How many of a GPU thread's packs lie in one run, where a group is reduced.
  [[nodiscard]] int packs_per_run() const;

 private:
  Value add(Node node);
  Value add_reduction(Node::Kind kind, Level level, Reduction reduction, Value value);
  [[nodiscard]] Tensor require(std::string_view name, bool is_output) const;
  [[nodiscard]] std::string whole_pack_test(Tensor tensor, std::string_view count) const;
  [[nodiscard]] std::string pack_arguments(Tensor tensor) const;
  [[nodiscard]] std::string load_source(Tensor tensor, std::string_view at,
                                        std::string_view count) const;
  [[nodiscard]] std::string function_source(Value result, Value argument) const;
  std::string scatter_source(Tensor tensor);

  std::vector<Node> nodes_;
  std::map<Node, Value> known_;
  std::vector<std::string> headers_;
  std::vector<std::string> prologue_;
  std::vector<std::vector<Value>> phases_{1};
  std::vector<Value> kept_;
  std::set<Tensor> loaded_;
  int run_ = 0;
  bool is_costly_ = false;
};

// The variable that holds a tensor's Row.
std::string row_name(Tensor tensor);
// The type of a pack of codes.
std::string codes_type(int bits);

}  // namespace wavecast::codegen
