#include "jit/error.h"
#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kFunctions = std::to_array<std::string_view>(
    {"sum", "mean", "min", "max", "absmax", "min_nan", "max_nan", "absmax_nan"});

// clang-format off
constexpr auto kReduceKeys = join(kCommonKeys, std::to_array<Key>({
    {"fn", KeyType::choice, true,
     "sum, mean, min, max or absmax; min_nan, max_nan or absmax_nan to keep a NaN", kFunctions},
    {"axis", KeyType::integer, false, "default: -1, the last"},
    {"keepdims", KeyType::boolean, false, "true to keep that axis, with size 1"},
}));
// clang-format on

void settle_reduce(Spec& spec) {
  const Dtype to = get(spec, "to", get<Dtype>(spec, "from"));
  set(spec, "to", to);
  for (const char* name : {"from", "to"}) require_float(spec, name);
  if (width_of(to, get(spec, "to_packed", true)) < 8) {
    reject("the results cannot be packed {}: give a wider to=, or to_packed=false", name_of(to));
  }
  settle_common_keys(spec);
  drop_if(spec, "axis", -1);
  drop_if(spec, "keepdims", false);
}

constexpr auto kReduceInputs = join(kX, kValidRows);

Rows reduce_rows(const Spec& spec) {
  return {.results = Results::one_per_row,
          .axis = get(spec, "axis", -1),
          .keeps_axis = has(spec, "keepdims"),
          .reductions = 1};
}

// A minimum is the opposite of the maximum of the opposites.
Value find_extreme(Graph& graph, Value x, std::string_view function) {
  graph.include("ops/reduce.h");
  const std::string_view flip = function.starts_with("min") ? " ^ kSignBit" : "";
  const bool is_magnitude = function.starts_with("absmax");
  const Value keys =
      graph.stage("Words",
                  fmt::format("ordered_keys(as_words($0){}, {})",
                              is_magnitude ? " & ~kSignBit" : flip, function.ends_with("_nan")),
                  {x});
  return graph.real(fmt::format("as_float(($1 == 0 ? {} : bits_of_key($0)){})",
                                is_magnitude ? "0" : "kSignBit | kInfinityBits", flip),
                    graph.reduce_row(Reduction::maximum, keys), graph.length());
}

void reduce_stages(const Spec& spec, Graph& graph) {
  const std::string_view function = kFunctions.at(get<size_t>(spec, "fn"));
  const Value x = read(graph, graph.input("x"));
  const Value result = function == "sum" || function == "mean"
                           ? graph.real(function == "sum" ? "$1 == 0 ? 0 : $0" : "$0 / $1",
                                        graph.reduce_row(Reduction::sum, x), graph.length())
                           : find_extreme(graph, x, function);
  write_element(graph, graph.output("x"), graph.column(Level::row), result, result_rounding(spec));
}

}  // namespace

constinit const Op kReduce = {.name = "reduce",
                              .help = "a sum, mean or extreme along an axis",
                              .keys = kReduceKeys,
                              .inputs = kReduceInputs,
                              .outputs = kResult,
                              .normalise_keys = settle_reduce,
                              .stages = reduce_stages,
                              .rows = reduce_rows};

}  // namespace wavecast::runtime::rows
