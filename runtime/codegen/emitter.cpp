#include "runtime/codegen/emitter.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "jit/text.h"

namespace wavecast::codegen {

void Emitter::block(const std::string& head, const std::function<void()>& body,
                    std::string_view tail) {
  line("{} {{", head);
  scopes_.emplace_back();
  body();
  scopes_.pop_back();
  line("}}{}", tail);
}

void Emitter::define(Value which, int instance, std::string name) {
  scopes_.back()[{which, instance}] = std::move(name);
}

const std::string* Emitter::find_name(Value which, int instance) const {
  if (graph_[which].level <= Level::tile) instance = 0;
  for (const auto& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.find({which, instance}); found != scope.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

bool Emitter::is_defined(Value which, int instance) const {
  return find_name(which, instance) != nullptr;
}

bool Emitter::spreads(const Node& node, Value argument) const {
  return node.level == Level::pack && graph_[argument].level == Level::group;
}

// An expression's arguments are written first. That takes no recursion, since a user's expression
// may be deeper than the calling thread's stack.
std::string Emitter::value(Value which, int instance) {
  for (std::vector pending{which}; !is_defined(which, instance);) {
    const Node& node = graph_[pending.back()];
    const auto missing = std::ranges::find_if(node.arguments, [&](Value each) {
      return !spreads(node, each) && !is_defined(each, instance);
    });
    if (node.kind == Node::Kind::expression && missing != node.arguments.end()) {
      pending.push_back(*missing);
    } else {
      write_value(pending.back(), node.level <= Level::tile ? 0 : instance);
      pending.pop_back();
    }
  }
  return *find_name(which, instance);
}

void Emitter::write_value(Value which, int instance) {
  const Node& node = graph_[which];
  if (node.kind == Node::Kind::rare) {
    write_rare(which);
    return;
  }
  const std::string text = node.reduces()                        ? reduction(which, instance)
                           : node.kind == Node::Kind::tile_merge ? merge_tiles(which)
                                                                 : expand(which, instance);
  std::string name = fmt::format("v{}", static_cast<int>(which));
  if (node.level > Level::tile) name += fmt::format("_{}", instance);
  line("const {} {} = {};", node.type, name, text);
  define(which, instance, name);
  computed(which, name);
}

std::string Emitter::argument(const Node& node, size_t index, int instance) {
  const Value which = node.arguments[index];
  return spreads(node, which) ? group_operand(which, instance) : value(which, instance);
}

// Writes the rare case for all of a thread's packs under one branch.
void Emitter::write_rare(Value which) {
  const Node& node = graph_[which];
  std::set<std::string> conditions;
  std::vector<std::string> statements;
  for (int pack = 0; pack < packs(); ++pack) {
    const std::string name = fmt::format("v{}_{}", static_cast<int>(which), pack);
    statements.push_back(fmt::format("{} = {};", name, expand(which, pack)));
    conditions.insert(argument(node, 1, pack));
    line("{} {} = {};", node.type, name, argument(node, 0, pack));
    define(which, pack, name);
  }
  block(fmt::format("if (__builtin_expect(may_be_needed({}), 0))", fmt::join(conditions, " | ")),
        [&] {
          line("keep_branch();");
          for (const std::string& statement : statements) line("{}", statement);
        });
}

std::string Emitter::expand(Value which, int instance) {
  const Node& node = graph_[which];
  std::vector<std::string> arguments;
  arguments.reserve(node.arguments.size());
  for (size_t i = 0; i < node.arguments.size(); ++i) {
    arguments.push_back(argument(node, i, instance));
  }
  const Position place = node.level > Level::tile ? position(node.level, instance)
                         : has_result_column_     ? Position{.column = "column"}
                                                  : Position{};
  std::string result;
  std::string_view rest = node.text;
  for (size_t mark = 0; (mark = rest.find('$')) != std::string_view::npos;) {
    result += rest.substr(0, mark);
    rest.remove_prefix(mark + 1);
    const std::string_view name = rest.substr(0, std::max<size_t>(identifier_length(rest), 1));
    result += name == "at"       ? place.at
              : name == "column" ? place.column
              : name == "count"  ? place.count
                                 : arguments.at(name[0] - '0');
    rest.remove_prefix(name.size());
  }
  return result.append(rest);
}

std::vector<Value> Emitter::needed_by(std::span<const Value> roots) const {
  std::set<Value> found;
  std::vector<Value> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const Value next = pending.back();
    pending.pop_back();
    if (is_defined(next) || !found.insert(next).second) continue;
    // What a merge needs lies inside its own loop over tiles.
    if (graph_[next].kind == Node::Kind::tile_merge) continue;
    pending.insert(pending.end(), graph_[next].arguments.begin(), graph_[next].arguments.end());
  }
  return {found.begin(), found.end()};
}

void Emitter::hoist(std::span<const Value> roots, Level level) {
  for (const Value each : needed_by(roots)) {
    if (graph_[each].level <= level && graph_[each].kind != Node::Kind::effect) value(each);
  }
}

std::string_view Emitter::reduction_name(const Node& node) {
  return node.reduction == Reduction::sum ? "Sum" : "Maximum";
}

std::string Emitter::reduced_pack(const Node& node, int pack) {
  std::string name = value(node.arguments[0], pack);
  if (is(Addressing::aligned)) return name;
  return fmt::format("first_lanes<{}>({}, {})",
                     node.reduction == Reduction::maximum ? "Maximum" : "Sum", name,
                     position(Level::pack, pack).count);
}

bool Emitter::pointers_start_at_item() const {
  return graph_.target.is_gpu_form() && (is(Addressing::flat) || is(Addressing::aligned));
}

// Items are only compared for equality, since gfx's scalar unit cannot order 64-bit numbers.
void Emitter::locate_flat_item() {
  const uint64_t width = flat_item_width(graph_.target.is_gpu_form(), graph_.lanes);
  if (!graph_.takes_tail_singly()) {
    line("const Index row = 0, first = item * {};", width);
    line("const u32 length = item == args.width / {0} ? args.width % {0} : {0};", width);
    return;
  }
  line("const u64 packs_end = args.width / kLanes * kLanes;");
  line("const bool is_tail = item == (packs_end + {0} - 1) / {0};", width);
  line("const Index row = 0, first = is_tail ? packs_end : item * {};", width);
  line("const u32 in_packs = item == packs_end / {0} ? packs_end % {0} : {0};", width);
  line("const u32 length = is_tail ? args.width % kLanes : in_packs;");
}

void Emitter::locate_item() {
  if (is(Addressing::flat)) {
    locate_flat_item();
    return;
  }
  const bool is_dense = graph_.variant.is_dense();
  const bool takes_whole_rows =
      is_dense &&
      (graph_.interface.reductions > 0 ||
       (graph_.target.is_gpu_form() && graph_.variant.threads != ThreadGroup::workgroup));
  if (takes_whole_rows) {
    line("const Index row = item, part = 0, first = 0;");
    line("const u32 length = args.geometry.width;");
    return;
  }
  line("const Index row = args.geometry.parts.divide(item);");
  line("const Index part = args.geometry.parts.remainder(item, row);");
  if (is(Addressing::columns)) return;
  const std::string_view first = graph_.walks_tiles() ? "part_first" : "first";
  line("const Index {} = part * Index(args.geometry.part_width);", first);
  line("const {} = lesser<Index>({} - {}, args.geometry.part_width);",
       graph_.walks_tiles() ? "Index part_length" : "u32 length",
       is_dense ? "args.geometry.width" : "args.width", first);
}

std::string Emitter::steps_along(Tensor tensor, std::string_view axis,
                                 std::string_view coordinate) const {
  const int block = graph_.interface.block_rows;
  if (graph_.operand(tensor).walk != Walk::scales || block == 1) return std::string(coordinate);
  return fmt::format("(args.geometry.blocked_axis == {0} ? {1} / {2} : {1})", axis, coordinate,
                     block);
}

// Defines offset0, offset1 and so on: how many elements into each tensor the row starts.
void Emitter::find_offsets() {
  const size_t count = graph_.interface.operands.size();
  if (graph_.variant.is_dense()) {
    line("const Index outer = args.axes[0].size.divide(row);");
    line("const Index inner = args.axes[0].size.remainder(row, outer);");
    for (size_t i = 0; i < count; ++i) {
      line(
          "const i64 offset{0} = i64(i32({1})) * args.axes[0].strides[{0}] + "
          "i64(i32({2})) * args.axes[1].strides[{0}];",
          i, steps_along(Tensor(i), "0", "inner"), steps_along(Tensor(i), "1", "outer"));
    }
    return;
  }
  for (size_t i = 0; i < count; ++i) line("i64 offset{} = 0;", i);
  line("u64 rest = row;");
  line("WAVECAST_ROLLED");
  block("for (i32 axis = 0; axis < args.geometry.rank; ++axis)", [&] {
    line("const u64 outer = args.axes[axis].size.divide(rest);");
    line("const u64 inner = args.axes[axis].size.remainder(rest, outer);");
    for (size_t i = 0; i < count; ++i) {
      line("offset{0} += i64({1}) * args.axes[axis].strides[{0}];", i,
           steps_along(Tensor(i), "axis", "inner"));
    }
    line("rest = outer;");
  });
}

void Emitter::open_row(Tensor tensor) {
  const Operand& operand = graph_.operand(tensor);
  const auto index = static_cast<int>(tensor);
  const bool is_dense = operand.walk == Walk::packs && !is(Addressing::general);
  std::string data = fmt::format("global_pointer(args.data[{}])", index);
  if (is_dense && pointers_start_at_item()) {
    data += fmt::format(" + u64{{first}} / 8 * {}", operand.bits);
  }
  if (is(Addressing::flat)) {
    line("const Row {}{{{}}};", row_name(tensor), data);
  } else if (is_dense) {
    line("const Row {}{{{} + byte_offset<{}>(offset{})}};", row_name(tensor), data, operand.bits,
         index);
  } else {
    const bool has_unit_step = is(Addressing::columns) && operand.is_output;
    line("const Row {} = open_row<{}>({}, offset{}{}, {}, {});", row_name(tensor), operand.bits,
         data, index, operand.bits < 8 ? fmt::format(" + args.access[{}].skip", index) : "",
         has_unit_step ? "1" : fmt::format("args.access[{}].step", index),
         !is(Addressing::general));
  }
}

void Emitter::write_item() {
  locate_item();
  if (!is(Addressing::flat)) find_offsets();
  for (size_t i = 0; i < graph_.interface.operands.size(); ++i) open_row(Tensor(i));
  for (const std::string& statement : graph_.prologue()) line("{}", statement);
  if (is(Addressing::general) && !graph_.walks_tiles()) line("if (length == 0) return;");

  const auto& phases = graph_.phases();
  for (size_t phase = 0; phase + 1 < phases.size(); ++phase) {
    block(fmt::format("if (args.geometry.phase == {})", phase), [&] {
      write_phase(phases[phase]);
      line("return;");
    });
  }
  if (is(Addressing::columns)) {
    write_columns(phases.back());
  } else {
    write_phase(phases.back());
  }
}

void Emitter::write_phase(std::span<const Value> effects) {
  begin_phase(effects);
  std::vector<Value> stores;
  std::vector<Value> singles;
  for (const Value effect : effects) {
    (graph_[effect].level > Level::tile ? stores : singles).push_back(effect);
  }
  if (graph_.walks_tiles()) hoist(effects, Level::row);
  if (!stores.empty()) for_each_tile([&] { write_stores(stores); });
  for (const Value effect : singles) {
    const std::string statement = expand(effect, 0);
    line("if (lane == 0{}) {};", graph_[effect].level == Level::row ? " && part == 0" : "",
         statement);
  }
}

void Emitter::for_each_tile(const std::function<void()>& body) {
  if (!graph_.walks_tiles()) {
    body();
    return;
  }
  line("WAVECAST_ROLLED");
  block("for (u64 first = part_first; first < part_first + part_length; first += kTile)", [&] {
    line("const u32 length = lesser<u64>(part_first + part_length - first, kTile);");
    body();
  });
}

// With a workspace, launch number i works out merge number i, a tile to an item, and the launches
// after it read the tiles' results from there.
std::string Emitter::merge_tiles(Value merge) {
  const Node& node = graph_[merge];
  hoist(node.arguments, Level::row);
  const int step = merges_++;
  const std::string merger = fmt::format("merger{}", step);
  if (step == 0) {
    line("const bool is_shared = args.geometry.workspace != nullptr;");
    line("const u64 tiles = (args.width + kTile - 1) / kTile;");
  }
  line(
      "Partial* const partials{0} = global_pointer(static_cast<Partial*>(args.geometry.workspace))"
      " + ({0} * args.geometry.rows + row) * tiles;",
      step);
  line("{} {};", node.text, merger);
  line("const bool reads{0} = is_shared && args.geometry.phase > {0};", step);
  line("WAVECAST_ROLLED");
  block(fmt::format("for (u64 tile = 0; tile < (is_shared && !reads{} ? 1 : tiles); ++tile)", step),
        [&] {
          line("Partial partial;");
          block(fmt::format("if (reads{})", step),
                [&] { line("partial = partials{}[tile];", step); });
          block("else", [&] {
            line("const u64 first = part_first + tile * kTile;");
            line("const u32 length = lesser<u64>(args.width - first, kTile);");
            std::vector<std::string> words{"0", "0"};
            for (size_t i = 0; i < node.arguments.size(); ++i) {
              words.at(i) = fmt::format("bit_cast<u32>({})", value(node.arguments[i]));
            }
            line("partial = {{{}}};", fmt::join(words, ", "));
            line("if (is_shared && lane == 0) partials{}[part] = partial;", step);
            line("if (is_shared) return;");
          });
          line("{}.add(partial);", merger);
        });
  return merger + ".result()";
}

// The graph is that of a row: one reduction of x, and a store of what follows from it.
void Emitter::write_columns(std::span<const Value> effects) {
  graph_.include("stages/columns.h");
  const std::vector<Value> needed = needed_by(effects);
  const Value reduced = *std::ranges::find(needed, Node::Kind::tile_reduction,
                                           [&](Value each) { return graph_[each].kind; });
  const Node& node = graph_[reduced];
  const Tensor x = graph_.input("x");
  const int bits = graph_.operand(x).bits;
  line("const Row top = {};", row_name(x));
  line("const i64 depth_bytes = args.geometry.depth_stride * {};", bits / 8);
  block(
      "const auto load_pack = [&](u64 depth, u64 at0, u32 count0, bool is_whole) WAVECAST_INLINE",
      [&] {
        line("const Row {}{{top.data + i64(depth) * depth_bytes}};", row_name(x));
        line("return {};", value(node.arguments[0]));
      },
      ";");
  block(
      fmt::format("const auto finish = [&](u64 column, {} result) WAVECAST_INLINE", node.type),
      [&] {
        define(reduced, 0, "result");
        has_result_column_ = true;
        for (const Value effect : effects) line("{};", expand(effect, 0));
      },
      ";");
  // Four packs of f64 would not fit in a GPU's registers.
  const std::string has_packs =
      bits > 32 && graph_.target.is_gpu_form()
          ? "false"
          : fmt::format("has_packs<{0}>(top) && has_packs<{0}>({{top.data + depth_bytes}})", bits);
  line(
      "reduce_columns<{0}, {0}OfTiles, {1}>(args.geometry, args.width, row, part, lane, {2}, "
      "load_pack, finish);",
      reduction_name(node), node.type, has_packs);
}

}  // namespace wavecast::codegen
