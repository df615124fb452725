#include "runtime/rows/scale_stages.h"

namespace wavecast::runtime::rows {
namespace {

std::string_view tiles_name(const Quantization& quantization) {
  return quantization.layout == ScaleLayout::aiter ? "AiterTiles" : "NvidiaTiles";
}

Value first_element(Graph& graph) { return graph.stage("Index", "0"); }

// Reads scales or zero points that change along axis=. Only a launch knows the rank, and so whether
// that is the rows' own axis. If it is another, each column has its own scale.
Value read_along_axis(Graph& graph, const Quantization& quantization, codegen::Tensor tensor) {
  const Dtype format = graph.operand(tensor).dtype;
  if (quantization.group == 0) return read(graph, tensor);
  constexpr std::string_view kIsAcross = "args.geometry.has_scale_per_column != 0";
  const Value of_columns = widen(graph, load_codes(graph, tensor, kIsAcross), format);
  const Value index = graph.stage("Index", fmt::format("{} ? 0 : $0", kIsAcross),
                                  {scale_index(graph, quantization)});
  return graph.floats(fmt::format("{} ? $0 : Floats($1)", kIsAcross),
                      {of_columns, read_element(graph, tensor, index)});
}

}  // namespace

Value scale_index(Graph& graph, const Quantization& quantization) {
  if (quantization.group == 0) return first_element(graph);
  const Value index = graph.stage("Index", fmt::format("$0 / {}", quantization.group),
                                  {graph.column(Level::group)});
  if (!quantization.is_tiled()) return index;
  graph.include("stages/scale_layouts.h");
  const Value start = graph.stage(
      "u64", fmt::format("{}::row(row, args.geometry.scale_columns)", tiles_name(quantization)));
  return graph.stage("u64", fmt::format("$0 + {}::column($1)", tiles_name(quantization)),
                     {start, index});
}

Value read_given(Graph& graph, const Quantization& quantization, std::string_view name) {
  const std::optional<codegen::Tensor> tensor = graph.find(name, false);
  if (!tensor) return graph.scalar(name);
  return quantization.axis ? read_along_axis(graph, quantization, *tensor)
                           : read_element(graph, *tensor, scale_index(graph, quantization));
}

codegen::Tensor tensor_scale_output(const Graph& graph) {
  return graph.find("global_scale", true).value_or(graph.output("scale"));
}

Value read_tensor_scale(Graph& graph) {
  return graph.real("as_float(one_if_zero($0))",
                    {graph.load_element(tensor_scale_output(graph), first_element(graph))});
}

Value read_global_scale(Graph& graph) {
  if (graph.find("global_scale", true)) return read_tensor_scale(graph);
  const std::optional<codegen::Tensor> tensor = graph.find("global_scale", false);
  if (tensor) return read_element(graph, *tensor, first_element(graph));
  const bool is_scalar = std::ranges::count(graph.interface.scalars, "global_scale") > 0;
  return is_scalar ? graph.scalar("global_scale") : graph.real(literal(1));
}

bool prepare_scales(Graph& graph, const Quantization& quantization) {
  if (quantization.needs_tensor_amax) {
    graph.add_prologue(fmt::format(
        "if (item == 0 && lane == 0 && args.geometry.phase != {1}) store_element<32>({0}, 0, "
        "args.geometry.phase == {2} ? 0 : one_if_zero(load_element<32>({0}, 0)));",
        codegen::row_name(tensor_scale_output(graph)), int{kFindAmax}, int{kClear}));
  }
  const bool pads = quantization.is_tiled() && quantization.scales == ScaleSource::same_launch;
  if (pads) {
    graph.add_prologue(fmt::format(
        "if (part == 0{}) pad_scales<{}>({}, row, lane + (row < args.geometry.rows ? (args.width + "
        "{}) / {} : 0), args.geometry.scale_columns, threads);",
        quantization.needs_tensor_amax ? fmt::format(" && args.geometry.phase == {}", int{kApply})
                                       : "",
        tiles_name(quantization), codegen::row_name(graph.output("scale")), quantization.group - 1,
        quantization.group));
  }
  return pads;
}

}  // namespace wavecast::runtime::rows
