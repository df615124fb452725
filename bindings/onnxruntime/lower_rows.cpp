// Softmax, the norms and the reductions. Each sees its input as three axes, so that its kernels
// depend on neither rank nor axis.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lowering.h"

namespace wavecast::ort {
namespace {

// Null if an input gives them, which is no constant.
std::optional<Shape> constant_axes(const Node& node) {
  if (node.integers.contains("axes")) return node.integers.at("axes");
  if (!node.has_input(1)) return Shape{};
  const Value& axes = node.inputs[1];
  if (!axes.is_constant) return {};
  return Shape(axes.elements.begin(), axes.elements.end());
}

// Whether they are adjacent at any rank.
bool is_one_run(Shape axes) {
  std::ranges::sort(axes);
  return axes.empty() || ((axes.front() < 0) == (axes.back() < 0) &&
                          std::ranges::adjacent_find(
                              axes, [](int64_t a, int64_t b) { return b != a + 1; }) == axes.end());
}

// The first and the end of each run of adjacent axes. With none, it is an empty one.
std::vector<std::pair<size_t, size_t>> runs_of(const std::vector<bool>& is_reduced) {
  std::vector<std::pair<size_t, size_t>> runs;
  for (size_t i = 0; i < is_reduced.size(); ++i) {
    if (!is_reduced[i]) continue;
    if (runs.empty() || runs.back().second != i) runs.emplace_back(i, i);
    ++runs.back().second;
  }
  if (runs.empty()) runs.emplace_back(is_reduced.size(), is_reduced.size());
  return runs;
}

// Reduces each run of adjacent axes in turn, through f32.
struct Reduction {
  Node node;
  std::optional<Shape> axes;
  std::optional<size_t> widen;                    // for integers, before
  std::optional<size_t> narrow;                   // and after
  std::array<std::array<size_t, 2>, 2> passes{};  // by whether one is the first, and the last

  void operator()(Run& run) const {
    Array x = run.input(node.inputs[0]);
    const Shape given = axes ? *axes : run.integers(node.inputs[1]);
    std::vector<bool> is_reduced(x.shape.size(),
                                 given.empty() && node.integer("noop_with_empty_axes", 0) == 0);
    for (const int64_t axis : given) is_reduced[x.axis(axis)] = true;
    Shape shape;
    for (size_t i = 0; i < x.shape.size(); ++i) {
      if (!is_reduced[i] || node.integer("keepdims", 1) != 0) {
        shape.push_back(is_reduced[i] ? 1 : x.shape[i]);
      }
    }
    const auto runs = runs_of(is_reduced);
    const Array result = run.output(node.outputs[0], shape);
    if (widen) x = run.apply(*widen, {x});
    for (size_t pass = 0; pass < runs.size(); ++pass) {
      const auto [first, end] = runs[runs.size() - 1 - pass];
      const bool is_last = pass + 1 == runs.size();
      const Array rows = x.around(first, end);
      std::fill(x.shape.begin() + first, x.shape.begin() + end, 1);
      x = is_last && !narrow ? result.as(x.shape) : run.temporary(WAVECAST_F32, x.shape);
      run.launch(passes.at(pass == 0 ? 1 : 0).at(is_last ? 1 : 0), {rows},
                 x.as({rows.shape[0], rows.shape[2]}));
    }
    if (narrow) run.launch(*narrow, {x.as(shape)}, result);
  }
};

struct Norm {
  Node node;
  size_t normalise = 0;
  std::optional<size_t> affine;  // unless that does it too
  std::optional<size_t> mean;    // these are for LayerNormalization's other outputs
  size_t square = 0;
  size_t variance = 0;
  size_t invert = 0;

  void operator()(Run& run) const {
    std::vector<Array> inputs = run.inputs_of(node);
    const Array x = inputs[0];
    const size_t axis = x.axis(node.integer("axis", -1));
    const Array rows = x.as({x.count(0, axis), x.count(axis)});
    const std::array eps{
        scalar("eps", node.reals.contains("epsilon") ? node.reals.at("epsilon") : 1e-5F)};
    const Array y = run.output(node.outputs[0], x.shape);
    if (affine) {
      inputs[0] = run.apply(normalise, {rows}, eps).as(x.shape);
      run.launch(*affine, inputs, y);
    } else {
      run.launch(normalise, inputs, y, eps);
    }
    if (!mean) return;
    Shape shape = x.shape;
    std::fill(shape.begin() + axis, shape.end(), 1);
    const Shape column{rows.shape[0], 1};
    const Array means = (node.has_output(1) ? run.output(node.outputs[1], shape)
                                            : run.temporary(WAVECAST_F32, shape))
                            .as(column);
    run.launch(*mean, {rows}, means);
    if (!node.has_output(2) || !run.wants(node.outputs[2])) return;
    const Array variances = run.apply(variance, {run.apply(square, {rows, means})});
    run.launch(invert, {variances}, run.output(node.outputs[2], shape).as(column), eps);
  }
};

}  // namespace

Lowering lower_softmax(const Node& node) {
  if (!is_plain_float(node.inputs[0])) return {};
  const std::string spec = fmt::format(
      "{} from={} axis=1", node.op == "Softmax" ? "softmax" : "log_softmax", node.inputs[0].type());
  return Lowered{{spec}, [node](Run& run) {
                   const Array x = run.input(node.inputs[0]);
                   // Until opset 13, a row was all the axes from that one on.
                   const bool flattens = node.version < 13;
                   const size_t first = x.axis(node.integer("axis", flattens ? 1 : -1));
                   const size_t end = flattens ? x.shape.size() : first + 1;
                   run.launch(0, {x.around(first, end)},
                              run.output(node.outputs[0], x.shape).around(first, end));
                 }};
}

Lowering lower_norm(const Node& node) {
  const Value& x = node.inputs[0];
  // Before opset 17 the name is that of one of ONNX Runtime's own operators.
  if (node.version < 17 || node.integer("stash_type", 1) != 1 || !node.has_input(1) ||
      !is_plain_float(x) || !is_plain_float(node.inputs[1])) {
    return {};
  }
  const bool centres = node.op == "LayerNormalization";
  const std::string op = fmt::format("{} from={}", centres ? "layernorm" : "rmsnorm", x.type());
  const std::string weight = node.inputs[1].type();
  const std::string bias = node.has_input(2) ? node.inputs[2].type() : "none";
  const std::string to = node.outputs[0].type();
  const int64_t axis = node.integer("axis", -1);
  Lowered result;
  Norm norm{.node = node};
  if (axis == -1 || axis + 1 == std::ssize(x.shape)) {
    norm.normalise = result.add(
        fmt::format("{} weight={}{} to={}", op, weight, centres ? " bias=" + bias : "", to));
  } else {
    norm.normalise =
        result.add(fmt::format("{} weight=none{} to=f32", op, centres ? " bias=none" : ""));
    norm.affine = result.add(fmt::format("map expr='x * w{}' x=f32 from={} to={}",
                                         node.has_input(2) ? " + b" : "", weight, to));
  }
  if (node.has_output(1) || node.has_output(2)) {
    norm.mean = result.add(fmt::format("reduce fn=mean keepdims=true from={} to=f32", x.type()));
    norm.square =
        result.add(fmt::format("map expr='(x - m) * (x - m)' x={} m=f32 to=f32", x.type()));
    norm.variance = result.add("reduce fn=mean keepdims=true from=f32");
    norm.invert = result.add("map expr='rsqrt(v + eps)' v=f32 eps=scalar");
  }
  result.run = norm;
  return result;
}

Lowering lower_reduction(const Node& node) {
  const Value& x = node.inputs[0];
  const bool is_extreme = node.op == "ReduceMin" || node.op == "ReduceMax";
  if (!is_plain_float(x) && !(is_extreme && fits_f32(x))) return {};
  const std::map<std::string, std::string> functions{{"ReduceSum", "sum"},
                                                     {"ReduceMean", "mean"},
                                                     {"ReduceMin", "min_nan"},
                                                     {"ReduceMax", "max_nan"}};
  const std::string& function = functions.at(node.op);
  Lowered result;
  Reduction reduction{.node = node, .axes = constant_axes(node)};
  const std::string type = is_plain_float(x) ? x.type() : "f32";
  if (!is_plain_float(x)) {
    reduction.widen = result.add(fmt::format("cast from={} to=f32", x.type()));
    // The extreme of no elements is an Inf, which becomes the type's own limit.
    reduction.narrow = result.add(x.format == WAVECAST_BOOL ? "map expr='x > 0' from=f32 to=bool"
                                                            : "cast from=f32 to=" + x.type());
  }
  const bool is_one_pass = reduction.axes && is_one_run(*reduction.axes);
  for (const size_t first : {1, 0}) {
    for (const size_t last : {1, 0}) {
      if (is_one_pass && first + last < 2) continue;
      reduction.passes.at(first).at(last) =
          result.add(fmt::format("reduce fn={} axis=1 from={} to={}", function,
                                 first == 1 ? type : "f32", last == 1 ? type : "f32"));
    }
  }
  result.run = reduction;
  return result;
}

}  // namespace wavecast::ort
