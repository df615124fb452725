#include "runtime/rows/amax.h"

namespace wavecast::runtime::rows {
namespace {

// One way to find an amax: reduce `keys`, then turn the result into a float with the source text
// `finish`.
struct AmaxMethod {
  Value keys;
  Reduction reduction;
  std::string finish;
};

// When the CPU emulates a GPU, it follows NVIDIA's path with warps of 32, and AMD's with 64.
bool is_like_nvidia(const jit::Target& target) {
  return target.family() == jit::Family::nvidia ||
         (target.family() == jit::Family::cpu && target.warp_size == 32);
}

// Picks the method with the fewest instructions for the target and format. All give the same amax.
AmaxMethod choose_method(Graph& graph, const codegen::Numbers& x, NanRule nans) {
  const bool has_halves = x.format == Dtype::bf16 && !is_like_nvidia(graph.target);
  if (nans == NanRule::propagated) {
    return has_halves ? AmaxMethod{graph.stage("Halves", "bit_cast<Halves>($0) << 1", {x.codes}),
                                   Reduction::maximum, "as_float($0 << 15)"}
                      : AmaxMethod{graph.stage("Words", "as_words($0) & ~kSignBit", {x.floats}),
                                   Reduction::maximum, "as_float($0)"};
  }
  const bool is_gpu = graph.target.is_gpu_form();
  // AMD's max instruction does not ignore a signalling NaN, so it needs values that are known to be
  // quiet, as the results of arithmetic and conversions are.
  const bool is_quiet = !graph.interface.is_portable && (x.are_computed || x.format == Dtype::f16);
  if (is_like_nvidia(graph.target) || (is_gpu && is_quiet)) {
    return {x.floats, Reduction::largest_magnitude, "as_float($0)"};
  }
  if (has_halves) {
    return {graph.stage("Halves", "bf16_amax_keys($0)", {x.codes}), Reduction::maximum,
            "amax_of_bf16_key($0)"};
  }
  return {graph.stage("Words", "amax_keys($0)", {x.floats}), Reduction::maximum, "amax_of_key($0)"};
}

}  // namespace

Value find_amax(Graph& graph, const codegen::Numbers& x, Level level, NanRule nans) {
  graph.include("stages/amax.h");
  const AmaxMethod method = choose_method(graph, x, nans);
  return graph.real(method.finish,
                    {level == Level::group  ? graph.reduce_group(method.reduction, method.keys)
                     : level == Level::tile ? graph.reduce_tile(method.reduction, method.keys)
                                            : graph.reduce_row(method.reduction, method.keys)});
}

}  // namespace wavecast::runtime::rows
