// A kernel for a GPU. Each thread holds a fixed number of packs in registers, and the code for them
// is written out in a straight line. Only the general variant of a row with reductions has loops.
#include <algorithm>

#include "runtime/codegen/emitter.h"

namespace wavecast::codegen {
namespace {

class GpuEmitter final : public Emitter {
 public:
  using Emitter::Emitter;

  std::string source() override {
    find_item();
    write_item();
    return fmt::format(
        "using Index = {};\n"
        "WAVECAST_FN void run(const Args& args, Range range, u32 workgroup, u32 thread) {{\n{}}}\n",
        graph_.variant.is_dense() ? "u32" : "u64", take_text());
  }

 private:
  [[nodiscard]] ThreadGroup thread_group() const { return graph_.variant.threads; }
  [[nodiscard]] int packs() const override {
    return graph_.walks_tiles() ? 1 : graph_.variant.packs;
  }
  [[nodiscard]] int runs_per_pack() const { return std::max(graph_.lanes / graph_.run(), 1); }
  [[nodiscard]] int lanes_per_run() const {
    return std::max(graph_.run() / graph_.lanes / graph_.packs_per_run(), 1);
  }
  // Whether a thread with nothing to do may return, since no other waits for it.
  [[nodiscard]] bool threads_are_independent() const {
    return packs() == 1 && !graph_.has(Node::Kind::tile_reduction) &&
           !graph_.has(Node::Kind::group_reduction);
  }

  void find_item() {
    if (thread_group() == ThreadGroup::workgroup) {
      line("const u32 lane = thread, threads = {};",
           is(Addressing::flat) ? "kBlockSize" : "args.geometry.threads");
      line("const Index item = range.first + workgroup;");
      return;
    }
    line("const u32 threads = args.geometry.threads, lane = thread & (threads - 1);");
    // A group of more than a warp has its workgroup to itself.
    line(
        "const u32 number = {}(workgroup * kBlockSize + thread) >> args.geometry.thread_shift;",
        thread_group() == ThreadGroup::either ? "threads > WAVECAST_WARP_SIZE ? workgroup : " : "");
    line("if (number >= u32(range.end - range.first)) return;");
    line("const Index item = range.first + number;");
  }

  // A workgroup takes a row with reductions in as few packs as hold it.
  [[nodiscard]] bool is_always_inside(int pack) const {
    return thread_group() == ThreadGroup::workgroup && graph_.interface.reductions > 0 &&
           pack + 1 < packs();
  }

  // A pack outside the tile is moved back onto the last one, so that loads need no branch.
  void place_pack(int pack, const std::string& offset) {
    line("const u32 wanted{} = {};", pack, offset);
    line("const bool inside{0} = {1};", pack,
         is_always_inside(pack) ? "true" : fmt::format("wanted{} < length", pack));
    if (is_always_inside(pack)) {
      line("const u32 place{0} = wanted{0};", pack);
    } else if (threads_are_independent()) {
      line("if (!inside{}) return;", pack);
      line("const u32 place{0} = wanted{0};", pack);
    } else {
      line("const u32 place{0} = lesser(wanted{0}, (length - 1) & ~(kLanes - 1));", pack);
    }
    line("const Index column{0} = first + place{0};", pack);
    line("const auto at{0} = {1}{0};", pack, pointers_start_at_item() ? "place" : "column");
    if (!is(Addressing::aligned)) {
      line("const u32 count{0} = lesser(length - place{0}, kLanes);", pack);
    }
  }

  // Neighbouring threads take neighbouring packs.
  [[nodiscard]] std::string offset_of(int pack) const {
    if (graph_.takes_tail_singly()) return "is_tail ? lane : lane * kLanes";
    if (graph_.packs_per_run() == 1) return fmt::format("({} * threads + lane) * kLanes", pack);
    const int lanes = lanes_per_run();
    return fmt::format("({} * threads + lane + (lane & ~{}U) + {}) * kLanes", pack / 2 * 2,
                       lanes - 1, pack % 2 * lanes);
  }

  void load_early(std::span<const Value> roots) {
    const std::vector<Value> needed = needed_by(roots);
    const auto load = [&](Level level, int instance) {
      for (const Value each : needed) {
        const Node& node = graph_[each];
        if (node.kind == Node::Kind::load && node.level == level) value(each, instance);
      }
    };
    for (int pack = 0; pack < packs(); ++pack) load(Level::pack, pack);
    for (int run = 0; graph_.run() > 0 && run < runs(); ++run) load(Level::group, run);
    if (packs() > 1) line("end_loads();");
    load(Level::row, 0);
  }

  [[nodiscard]] int runs() const { return packs() * runs_per_pack() / graph_.packs_per_run(); }

  void begin_phase(std::span<const Value> effects) override {
    if (graph_.walks_tiles() || effects.empty()) return;
    has_stored_ = false;
    for (int pack = 0; pack < packs(); ++pack) place_pack(pack, offset_of(pack));
    load_early(effects);
  }

  // Runs `body` where the tile's packs are placed: once, or in a loop that places one at a time.
  void with_packs(std::span<const Value> roots, const std::function<void()>& body) {
    if (!graph_.walks_tiles()) {
      body();
      return;
    }
    hoist(roots, Level::tile);
    line("WAVECAST_ROLLED");
    block("for (u32 start = 0; start < length; start += threads * kLanes)", [&] {
      place_pack(0, "start + lane * kLanes");
      load_early(roots);
      body();
    });
  }

  Position position(Level level, int instance) override {
    const int pack = level == Level::pack ? instance : first_pack_of(instance);
    Position place{.at = fmt::format("at{}", pack), .column = fmt::format("column{}", pack)};
    if (!is(Addressing::aligned)) place.count = fmt::format("count{}", pack);
    if (level == Level::group && first_lane_of(instance) > 0) {
      place.column = fmt::format("({} + lesser({}U, {} - 1))", place.column,
                                 first_lane_of(instance), place.count);
    }
    return place;
  }

  [[nodiscard]] int first_pack_of(int run) const {
    return run * graph_.packs_per_run() / runs_per_pack();
  }
  [[nodiscard]] int first_lane_of(int run) const { return run % runs_per_pack() * graph_.run(); }

  std::string group_operand(Value which, int pack) override {
    const int first = pack * runs_per_pack() / graph_.packs_per_run();
    if (runs_per_pack() == 1) return value(which, first);
    std::vector<std::string> names;
    names.reserve(runs_per_pack());
    for (int i = 0; i < runs_per_pack(); ++i) names.push_back(value(which, first + i));
    const std::string array = fmt::format("runs{}", temporaries_++);
    line("const float {}[] = {{{}}};", array, fmt::join(names, ", "));
    graph_.include("stages/arithmetic.h");
    return fmt::format("spread<{}>({})", graph_.run(), array);
  }

  // Over `run` lanes of one pack, from `first` on.
  std::string reduce_pack(const Node& node, int pack, int run, int first) {
    const std::string lanes = reduced_pack(node, pack);
    const bool is_whole = run == graph_.lanes;
    const std::string result =
        node.reduction == Reduction::sum ? fmt::format("sum_of_pack({})", lanes)
        : node.reduction == Reduction::largest_magnitude
            ? fmt::format("largest_magnitude<{}, {}>({})", run, first, lanes)
        : is_whole && graph_[node.arguments[0]].type == "Halves"
            ? fmt::format("maximum_of_pack({})", lanes)
            : fmt::format("reduce_pack<Maximum, {}, {}>({})", run, first, lanes);
    // A variable of its own keeps the work from under a branch.
    const std::string name = fmt::format("part{}", temporaries_++);
    line("const {} {} = {};", node.type, name, result);
    return fmt::format("(inside{} ? {} : {}::identity<{}>())", pack, name, reduction_name(node),
                       node.type);
  }

  static std::string merge_in_halves(const Node& node, std::vector<std::string> parts) {
    for (size_t i = parts.size() - 1; i > 0; --i) {
      std::string& low = parts[i - std::bit_floor(i)];
      low = fmt::format("{}::merge({}, {})", reduction_name(node), low, parts[i]);
    }
    return parts[0];
  }

  std::string reduce_packs(const Node& node, int first_pack, int count, int run, int first_lane) {
    std::vector<std::string> parts;
    for (int pack = first_pack; pack < first_pack + count; ++pack) {
      parts.push_back(reduce_pack(node, pack, run, first_lane));
    }
    return merge_in_halves(node, parts);
  }

  std::string reduction(Value which, int instance) override {
    const Node& node = graph_[which];
    if (node.kind == Node::Kind::group_reduction) {
      const std::string own =
          reduce_packs(node, first_pack_of(instance), graph_.packs_per_run(),
                       std::min(graph_.run(), graph_.lanes), first_lane_of(instance));
      return fmt::format("reduce_lanes<Maximum>({}, {})", own, lanes_per_run());
    }
    const std::string own = fmt::format("own{}", static_cast<int>(which));
    if (graph_.walks_tiles()) {
      // A thread has four packs at most. Two sums in turn give the documented order, (p0 + p2) +
      // (p1 + p3).
      line("{0} {1} = {2}::identity<{0}>(), {1}_other = {1};", node.type, own,
           reduction_name(node));
      with_packs(node.arguments, [&] {
        const std::string next = reduce_packs(node, 0, 1, graph_.lanes, 0);
        line("const {} merged = {}::merge({}, {});", node.type, reduction_name(node), own, next);
        line("{0} = {0}_other, {0}_other = merged;", own);
      });
      line("{0} = {1}::merge({0}, {0}_other);", own, reduction_name(node));
    } else {
      const std::string merged = reduce_packs(node, 0, packs(), graph_.lanes, 0);
      line("{} {} = {};", node.type, own, merged);
    }
    reduce_threads(node, own);
    return own;
  }

  // A sum adds the warps first, since they hold the high bits of a pack's index.
  void reduce_threads(const Node& node, const std::string& own) {
    const bool is_sum = node.reduction == Reduction::sum;
    const auto across_lanes = [&] {
      line("{0} = reduce_lanes<{1}>({0}, {2});", own, reduction_name(node),
           thread_group() == ThreadGroup::workgroup ? "kWarpSize" : "threads");
    };
    const auto across_warps = [&] {
      line("WAVECAST_SHARED {} {}_shared[{}];", node.type, own,
           is_sum ? "kLargestWorkgroup" : "kLargestWorkgroup / kWarpSize");
      if (graph_.walks_tiles()) line("sync_block();");
      line("{0} = {1}_of_warps({0}, {0}_shared, lane, threads);", own, is_sum ? "sum" : "maximum");
    };
    if (!is_sum) across_lanes();
    if (thread_group() == ThreadGroup::workgroup) across_warps();
    if (thread_group() == ThreadGroup::either) block("if (threads > kWarpSize)", across_warps);
    if (is_sum) across_lanes();
    if (thread_group() == ThreadGroup::workgroup) line("{0} = in_every_lane({0});", own);
  }

  [[nodiscard]] std::string guard_of(Level level, int instance) const {
    if (level == Level::pack) return fmt::format("inside{}", instance);
    const int pack = first_pack_of(instance);
    std::string guard = fmt::format("inside{}", pack);
    if (lanes_per_run() > 1) guard += fmt::format(" && lane % {} == 0", lanes_per_run());
    if (first_lane_of(instance) > 0 && !is(Addressing::aligned)) {
      guard += fmt::format(" && {} < count{}", first_lane_of(instance), pack);
    }
    return guard;
  }

  void write_stores(std::span<const Value> effects) override {
    with_packs(effects, [&] {
      // Between two reductions, all is computed before anything is stored.
      std::vector<std::string> pending;
      const auto flush = [&] {
        if (!pending.empty() && packs() > 1 && !std::exchange(has_stored_, true)) {
          line("begin_stores();");
        }
        for (const std::string& statement : std::exchange(pending, {})) line("{}", statement);
      };
      for (const Value effect : effects) {
        const Node& node = graph_[effect];
        const auto waits = [&](Value each) {
          return graph_[each].kind == Node::Kind::tile_reduction;
        };
        if (std::ranges::any_of(needed_by({&effect, 1}), waits)) flush();
        for (int instance = 0; instance < (node.level == Level::pack ? packs() : runs());
             ++instance) {
          pending.push_back(
              fmt::format("if ({}) {};", guard_of(node.level, instance), expand(effect, instance)));
          if (packs() > 1) line("compute_here({});", value(node.arguments.back(), instance));
        }
      }
      flush();
    });
  }

  int temporaries_ = 0;
  bool has_stored_ = false;  // in this phase
};

}  // namespace

std::string gpu_source(Graph& graph) { return GpuEmitter(graph).source(); }

}  // namespace wavecast::codegen
