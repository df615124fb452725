#include "runtime/ops/rows/scale_stages.h"

namespace wavecast::runtime::rows {
namespace {

std::string_view tiles_name(const Quantization& recipe) {
  return recipe.layout == ScaleLayout::aiter ? "AiterTiles" : "NvidiaTiles";
}

Value first_element(Graph& graph) { return graph.stage("Index", "0"); }

// Groups along an axis that the launch picks: the rows' own, or one across which each column has a
// scale to itself.
Value read_along_axis(Graph& graph, const Quantization& recipe, codegen::Tensor tensor) {
  const Dtype format = graph.operand(tensor).dtype;
  if (recipe.group == 0) return read(graph, tensor);
  constexpr std::string_view kIsAcross = "args.geometry.has_scale_per_column != 0";
  const Value of_columns = widen(graph, load_codes(graph, tensor, kIsAcross), format);
  const Value index =
      graph.stage("Index", fmt::format("{} ? 0 : $0", kIsAcross), {scale_index(graph, recipe)});
  return graph.floats(fmt::format("{} ? $0 : Floats($1)", kIsAcross), of_columns,
                      read_element(graph, tensor, index));
}

}  // namespace

Value scale_index(Graph& graph, const Quantization& recipe) {
  if (recipe.group == 0) return first_element(graph);
  const Value index =
      graph.stage("Index", fmt::format("$0 / {}", recipe.group), {graph.column(Level::group)});
  if (!recipe.is_tiled()) return index;
  graph.include("stages/scale_layouts.h");
  const Value start = graph.stage(
      "u64", fmt::format("{}::row(row, args.geometry.scale_columns)", tiles_name(recipe)));
  return graph.stage("u64", fmt::format("$0 + {}::column($1)", tiles_name(recipe)), {start, index});
}

Value read_given(Graph& graph, const Quantization& recipe, std::string_view name) {
  const std::optional<codegen::Tensor> tensor = graph.find(name, false);
  if (!tensor) return graph.scalar(name);
  return recipe.axis ? read_along_axis(graph, recipe, *tensor)
                     : read_element(graph, *tensor, scale_index(graph, recipe));
}

codegen::Tensor measured_tensor(const Graph& graph) {
  return graph.find("global_scale", true).value_or(graph.output("scale"));
}

Value read_measured_scale(Graph& graph) {
  return graph.real("as_float(one_for_zero($0))",
                    graph.load_element(measured_tensor(graph), first_element(graph)));
}

Value read_global_scale(Graph& graph) {
  if (graph.find("global_scale", true)) return read_measured_scale(graph);
  const std::optional<codegen::Tensor> tensor = graph.find("global_scale", false);
  return tensor ? read_element(graph, *tensor, first_element(graph)) : graph.scalar("global_scale");
}

bool prepare_scales(Graph& graph, const Quantization& recipe) {
  if (recipe.measures_tensor) {
    graph.add_prologue(fmt::format(
        "if (item == 0 && lane == 0 && args.geometry.phase != {1}) store_element<32>({0}, 0, "
        "args.geometry.phase == {2} ? 0 : one_for_zero(load_element<32>({0}, 0)));",
        codegen::row_name(measured_tensor(graph)), int{kMeasure}, int{kClear}));
  }
  const bool pads = recipe.is_tiled() && recipe.scales == Scales::in_pass;
  if (pads) {
    graph.add_prologue(fmt::format(
        "if (part == 0{}) pad_scales<{}>({}, row, lane + (row < args.geometry.rows ? (args.width + "
        "{}) "
        "/ {} : 0), args.geometry.scale_columns, threads);",
        recipe.measures_tensor ? fmt::format(" && args.geometry.phase == {}", int{kApply}) : "",
        tiles_name(recipe), codegen::row_name(graph.output("scale")), recipe.group - 1,
        recipe.group));
  }
  return pads;
}

}  // namespace wavecast::runtime::rows
