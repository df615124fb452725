#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kSoftmaxKeys = join(
    kCommonKeys, std::to_array<Key>({{"axis", KeyType::integer, false, "default: -1, the last"}}));

void settle_softmax(Spec& spec) {
  set(spec, "to", get(spec, "to", get<Dtype>(spec, "from")));
  for (const char* name : {"from", "to"}) require_float(spec, name);
  settle_common_keys(spec);
  drop_if(spec, "axis", -1);
}

constexpr auto kSoftmaxInputs = join(kX, kValidRows);

Rows softmax_rows(const Spec& spec) { return {.axis = get(spec, "axis", -1), .reductions = 1}; }

Value powers_under(Graph& graph, Value x, Value peak) {
  return graph.floats("powers_under($0, $1)", x, peak);
}

// The row's greatest element, and its sum of powers under that.
std::vector<Value> peak_and_sum(Graph& graph, Value x) {
  graph.include("ops/softmax.h");
  const Value peak = graph.real("finite_peak($0)", graph.reduce_tile(Reduction::maximum, x));
  const Value sum = graph.reduce_tile(Reduction::sum, powers_under(graph, x, peak));
  return graph.merge_tiles("SoftmaxOfTiles", {peak, sum});
}

void softmax_stages(const Spec& spec, Graph& graph) {
  const Value x = read(graph, graph.input("x"));
  const std::vector<Value> row = peak_and_sum(graph, x);
  const Value powers = powers_under(graph, x, row[0]);
  graph.keep(powers);
  write_result(spec, graph, graph.floats("$0 * $1", powers, graph.real("1 / $0", row[1])));
}

void log_softmax_stages(const Spec& spec, Graph& graph) {
  const Value x = read(graph, graph.input("x"));
  const std::vector<Value> row = peak_and_sum(graph, x);
  graph.include("math/log.h");
  const Value log = graph.real("math::Log::at($0)", row[1]);
  write_result(spec, graph, graph.floats("($0 - $1) - $2", x, row[0], log));
}

}  // namespace

constinit const Op kSoftmax = {.name = "softmax",
                               .help = "exp(x) / sum(exp(x)) along an axis",
                               .keys = kSoftmaxKeys,
                               .inputs = kSoftmaxInputs,
                               .outputs = kResult,
                               .normalise_keys = settle_softmax,
                               .stages = softmax_stages,
                               .rows = softmax_rows};

constinit const Op kLogSoftmax = {.name = "log_softmax",
                                  .help = "x - log(sum(exp(x))) along an axis",
                                  .keys = kSoftmaxKeys,
                                  .inputs = kSoftmaxInputs,
                                  .outputs = kResult,
                                  .normalise_keys = settle_softmax,
                                  .stages = log_softmax_stages,
                                  .rows = softmax_rows};

}  // namespace wavecast::runtime::rows
