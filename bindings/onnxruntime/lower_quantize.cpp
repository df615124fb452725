// QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear.
#include <fmt/format.h>

#include "lowering.h"

namespace wavecast::ort {
namespace {

bool quantizes(const Node& node) { return node.op == "QuantizeLinear"; }

// The format in which QuantizeLinear divides.
Value precision_of(const Node& node) {
  const int64_t given = node.integer("precision", 0);
  const wavecast_format scale = node.inputs.at(1).format;
  return {.format = given != 0               ? format_of_onnx(given)
                    : scale == WAVECAST_E8M0 ? WAVECAST_F32
                                             : scale};
}

// One scale in all, or one for each index of an axis.
Lowering lower_unblocked(const Node& node) {
  std::vector<std::string> names{"x", "s", "z"};
  names.resize(node.has_input(2) ? 3 : 2);
  const std::optional<Term> term = quantization_term(node, names);
  if (!term) return {};
  std::string spec = fmt::format("map expr='{}' to={} saturate={}", term->text,
                                 node.outputs[0].type(), term->saturate);
  for (size_t i = 0; i < names.size(); ++i) {
    spec += fmt::format(" {}={}", names[i], node.inputs[i].type());
  }
  return Lowered{{spec}, [node](Run& run) {
                   std::vector<Array> inputs = run.inputs_of(node);
                   const Array& x = inputs[0];
                   for (Array& each : std::span(inputs).subspan(1)) {
                     if (each.count() != 1 && each.shape.size() != 1) {
                       refuse(node.op + ": scales of several axes need a block_size");
                     }
                     const int64_t count = each.count();
                     each.shape.assign(
                         count == 1 ? 0 : x.shape.size() - x.axis(node.integer("axis", 1)), 1);
                     if (count != 1) each.shape[0] = count;
                   }
                   // Its expression names the zero point first.
                   if (!quantizes(node) && inputs.size() == 3) std::swap(inputs[1], inputs[2]);
                   run.launch(0, inputs, run.output(node.outputs[0], x.shape));
                 }};
}

Lowering lower_blocked(const Node& node) {
  const Value& x = node.inputs[0];
  const Value& y = node.outputs[0];
  const Value& elements = quantizes(node) ? y : x;
  const int64_t block = node.integer("block_size", 0);
  if (block < 0 || block > (1 << 24) || !is_plain_float(quantizes(node) ? x : y)) return {};
  if (node.has_input(2) && !is_integer(elements)) return {};
  if (quantizes(node) &&
      (precision_of(node).format != WAVECAST_F32 || node.integer("saturate", 1) == 0)) {
    return {};
  }
  const std::string spec =
      fmt::format("{} scheme=group axis=1 group={} from={} to={} scale={} zero_point={}",
                  quantizes(node) ? "quantize" : "dequantize", block, x.type(), y.type(),
                  node.inputs[1].type(), node.has_input(2) ? node.inputs[2].type() : "none");
  return Lowered{{spec}, [node](Run& run) {
                   std::vector<Array> inputs = run.inputs_of(node);
                   const Array result = run.output(node.outputs[0], inputs[0].shape);
                   const size_t axis = result.axis(node.integer("axis", 1));
                   for (Array& each : inputs) each = each.around(axis, axis + 1);
                   run.launch(0, inputs, result.around(axis, axis + 1));
                 }};
}

}  // namespace

std::optional<Term> quantization_term(const Node& node, const std::vector<std::string>& inputs) {
  const Value& x = node.inputs[0];
  const Value& y = node.outputs[0];
  if (inputs.size() < 2 || !fits_f32(node.inputs[1]) || node.integer("block_size", 0) != 0) {
    return {};
  }
  const bool has_zero = inputs.size() > 2;
  if (!quantizes(node)) {
    if (!is_plain_float(y)) return {};
    return Term{fmt::format("mul({},{})",
                            has_zero ? fmt::format("sub({},{})", inputs[0], inputs[2]) : inputs[0],
                            inputs[1])};
  }
  const Value precision = precision_of(node);
  const bool is_f32 = precision.format == WAVECAST_F32;
  if (!is_plain_float(precision) || (!is_f32 && !fits_f32(x))) return {};
  std::string text =
      is_f32 ? fmt::format("div({},{})", inputs[0], inputs[1])
             : fmt::format("{0}(div({0}({1}),{0}({2})))", precision.type(), inputs[0], inputs[1]);
  if (is_integer(y)) text = fmt::format("rint({})", text);
  if (has_zero) text = fmt::format("add({},{})", text, inputs[2]);
  return Term{.text = text, .saturate = is_integer(y) || node.integer("saturate", 1) != 0};
}

Lowering lower_quantization(const Node& node) {
  if (!node.has_input(1)) return {};
  return node.integer("block_size", 0) == 0 ? lower_unblocked(node) : lower_blocked(node);
}

Lowering lower_dynamic_quantization(const Node& node) {
  if (!node.has_output(1) || !node.has_output(2)) return {};
  Lowered result;
  const size_t least = result.add("reduce fn=min from=f32");
  const size_t most = result.add("reduce fn=max from=f32");
  const size_t scale =
      result.add("map expr='(hi > 0 || lo < 0 ? max(hi, 0) - min(lo, 0) : 1) / 255' from=f32");
  const size_t zero = result.add("map expr='rint(0 - min(lo, 0) / s)' from=f32 to=u8");
  const size_t apply = result.add("map expr='rint(x / s) + z' from=f32 z=u8 to=u8");
  result.run = [=](Run& run) {
    const Array x = run.input(node.inputs[0]);
    const Array lo = run.apply(least, {x.as({x.count()})});
    const Array hi = run.apply(most, {x.as({x.count()})});
    const Array s = run.output(node.outputs[1], {});
    const Array z = run.output(node.outputs[2], {});
    run.launch(scale, {hi, lo}, s);
    run.launch(zero, {lo, s}, z);
    run.launch(apply, {x, s, z}, run.output(node.outputs[0], x.shape));
  };
  return result;
}

}  // namespace wavecast::ort
