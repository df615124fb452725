#include "runtime/ops/rows/quantizer.h"
#include "runtime/ops/rows/rows.h"
#include "runtime/ops/rows/scale_stages.h"

namespace wavecast::runtime::rows {
namespace {

constexpr auto kQuantizeKeys = join(kCommonKeys, scale_keys(true), kRecipeKeys);
constexpr auto kDequantizeKeys = join(kCommonKeys, scale_keys(true));

constexpr auto kQuantizeInputs = join(kX, kScaleInputs, kValidRows);
constexpr auto kQuantizeOutputs = join(kResult, kScaleOutputs);

void quantize_stages(const Spec& spec, Graph& graph) {
  quantize(spec, graph, read_numbers(graph, graph.input("x")));
}

void dequantize_stages(const Spec& spec, Graph& graph) {
  const Quantization recipe(spec);
  graph.set_run(recipe.run());
  Value x = read(graph, graph.input("x"));
  if (has(spec, "zero_point")) {
    x = graph.floats("$0 - $1", x, read_given(graph, recipe, "zero_point"));
  }
  Value scale = read_given(graph, recipe, "scale");
  if (recipe.rules().has_global_scale) {
    scale = graph.real("$0 * $1", scale, read_global_scale(graph));
  }
  write(graph, graph.output("x"), graph.floats("$0 * $1", x, scale), result_rounding(spec));
}

Rows rows_of_elements(const Spec& /*spec*/) { return {}; }

}  // namespace

constinit const Op kQuantize = {
    .name = "quantize",
    .help = "scale x down to narrow elements, with scales that are given or computed",
    .keys = kQuantizeKeys,
    .inputs = kQuantizeInputs,
    .outputs = kQuantizeOutputs,
    .scalars = kScaleScalars,
    .normalise_keys = settle_quantize,
    .stages = quantize_stages,
    .rows = rows_of_elements};

constinit const Op kDequantize = {.name = "dequantize",
                                  .help = "(x - zero_point) * scale",
                                  .keys = kDequantizeKeys,
                                  .inputs = kQuantizeInputs,
                                  .outputs = kResult,
                                  .scalars = kGivenScalars,
                                  .normalise_keys = settle_dequantize,
                                  .stages = dequantize_stages,
                                  .rows = rows_of_elements};

}  // namespace wavecast::runtime::rows
