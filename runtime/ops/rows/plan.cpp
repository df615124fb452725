#include "runtime/ops/rows/plan.h"

#include <fmt/format.h>

namespace wavecast::runtime::rows {
namespace {

std::vector<Port> ports_of(const Spec& spec, std::span<const TensorDeclaration> declarations,
                           const std::string& side, bool is_packed) {
  std::vector<Port> ports;
  for (const TensorDeclaration& tensor : declarations) {
    const std::optional<Dtype> dtype = tensor.format(spec, tensor.name);
    if (!dtype) continue;
    ports.push_back({.name = std::string(tensor.name),
                     .role = tensor.name == "x" ? side : fmt::format("{} '{}'", side, tensor.name),
                     .dtype = *dtype,
                     .bits = width_of(*dtype, is_packed),
                     .shape = tensor.shape});
  }
  return ports;
}

codegen::Walk walk_of(ShapeRule shape, Results results) {
  if (shape == ShapeRule::scales) return codegen::Walk::scales;
  const bool is_single = shape == ShapeRule::one || shape == ShapeRule::counts ||
                         (shape == ShapeRule::result && results == Results::one_per_row);
  return is_single ? codegen::Walk::single : codegen::Walk::packs;
}

void add_operands(Signature& ports, Plan& plan) {
  const auto add = [&](const std::string& name, const Port& port, bool is_output) {
    ports.interface.operands.push_back(
        {name, is_output, port.dtype, port.bits, walk_of(port.shape, plan.rows.results)});
    plan.shapes.push_back(port.shape);
    plan.has_valid_rows |= port.shape == ShapeRule::counts;
  };
  for (const Port& port : ports.inputs) add(port.name, port, false);
  for (const Port& port : ports.outputs) add(port.name, port, true);
  if (plan.rows.results == Results::of_halves) add("y", ports.inputs[0], false);
}

// Those that every launch gives come first.
void add_scalars(const Spec& spec, Signature& ports, Plan& plan) {
  for (const bool is_optional : {false, true}) {
    for (const ScalarDeclaration& scalar : spec.op().scalars) {
      std::optional<ScalarRule> rule = scalar.rule(spec, scalar.name);
      if (!rule || rule->fallback.has_value() != is_optional) continue;
      (is_optional ? ports.optional_reals : ports.reals).emplace_back(scalar.name);
      plan.scalars.push_back(std::move(*rule));
    }
  }
}

}  // namespace

Rows rows_of(const Spec& spec) {
  Rows rows = spec.op().rows(spec);
  if (has(spec, "scheme") && !has(spec, "scale") &&
      rules_of(get<Scheme>(spec, "scheme")).coverage == Coverage::row) {
    ++rows.reductions;
  }
  return rows;
}

Signature signature(const Spec& spec) {
  const Op& op = spec.op();
  Plan plan{.rows = rows_of(spec)};
  Signature ports{.inputs = ports_of(spec, op.inputs, "input", get(spec, "from_packed", true)),
                  .outputs = ports_of(spec, op.outputs, "output", get(spec, "to_packed", true))};
  plan.x_bits = ports.inputs[0].bits;
  add_operands(ports, plan);
  add_scalars(spec, ports, plan);
  ports.interface.general_axes = kMostRowAxes;
  ports.interface.reductions = plan.rows.reductions;
  if (has(spec, "scheme")) {
    const Quantization& recipe = plan.quantization.emplace(spec);
    ports.interface.block_rows = recipe.axis ? std::max(recipe.group, 1) : recipe.block_rows;
  }
  ports.details = std::move(plan);
  return ports;
}

void drop_idle_packing(Spec& spec) {
  const Signature ports = signature(spec);
  if (std::ranges::none_of(ports.inputs, is_packable, &Port::dtype)) {
    spec.unset(elementwise::kFromPacked);
  }
  if (std::ranges::none_of(ports.outputs, is_packable, &Port::dtype)) {
    spec.unset(elementwise::kToPacked);
  }
}

}  // namespace wavecast::runtime::rows
