#include "runtime/rows/scale_search.h"

#include <cmath>

namespace wavecast::runtime::rows {
namespace {

// Each element's error, in units of the trial's scale.
Value rounding_error(const Spec& spec, Graph& graph, Value x, const ScaleTrial& trial) {
  const auto element = get<Dtype>(spec, "to");
  const Value ratios = graph.floats("$0 * $1", {x, trial.factor});
  if (is_float(element)) {
    const Format& format = format_of(element);
    return graph.floats(
        fmt::format("float_rounding_error($0, {}, {}, {})", literal(largest_float(element)),
                    literal(std::ldexp(1.0F, 1 - format.bias)),
                    literal(std::ldexp(1.0F, 23 - format.mantissa_bits))),
        {ratios});
  }
  const auto [lowest, highest] = integer_range(element);
  const Value zero_point = trial.zero_point ? *trial.zero_point : graph.real("0");
  return graph.floats(fmt::format("integer_rounding_error($0, {} - $1, {} - $1)", literal(lowest),
                                  literal(highest)),
                      {ratios, zero_point});
}

}  // namespace

Value search_scale(const Spec& spec, Graph& graph, Value x, SearchWindow window,
                   const std::function<ScaleTrial(Value steps)>& trial_at) {
  graph.include("stages/scale_search.h");
  const auto steps_of = [&](Value trial) {
    return graph.stage("i32", fmt::format("steps_of_trial($0, {})", window.below), {trial});
  };
  return steps_of(graph.cheapest_trial(1 + window.below + window.above, [&](Value index) {
    const ScaleTrial trial = trial_at(steps_of(index));
    const Value squares = graph.floats("$0 * $0", {rounding_error(spec, graph, x, trial)});
    return graph.real("$0 * ($1 * $1)",
                      {graph.reduce_group(Reduction::sum, squares), trial.relative_scale});
  }));
}

}  // namespace wavecast::runtime::rows
