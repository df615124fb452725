#include "runtime/op.h"

#include <algorithm>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/codegen/program.h"
#include "runtime/ops/cast.h"
#include "runtime/ops/map.h"
#include "runtime/ops/math.h"
#include "runtime/ops/rows/rows.h"
#include "runtime/ops/rows/variants.h"
#include "runtime/ops/to_fnuz.h"

namespace wavecast::runtime {

std::span<const Op* const> all_ops() {
  static constexpr std::array kOps = {
      &cast::kOp,      &math::kOp,      &map::kOp,         &rows::kQuantize, &rows::kDequantize,
      &to_fnuz::kOp,   &rows::kRmsNorm, &rows::kLayerNorm, &rows::kSoftmax,  &rows::kLogSoftmax,
      &rows::kSiluMul, &rows::kGeluMul, &rows::kReduce};
  return kOps;
}

const Op& find_op(std::string_view name) {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) {
    if (op->name == lowercase(name)) return *op;
    names.emplace_back(op->name);
  }
  reject("unknown op '{}': choose {}", name, list_choices(names));
}

std::optional<size_t> find_key(const Op& op, std::string_view name) {
  const auto found = std::ranges::find(op.keys, lowercase(name), &Key::name);
  return found == op.keys.end() ? std::nullopt : std::optional<size_t>(found - op.keys.begin());
}

void Op::normalise(Spec& spec) const {
  normalise_keys(spec);
  if (!is_elementwise()) rows::drop_idle_packing(spec);
}

std::vector<std::string> Op::input_names(const Spec& spec) const {
  if (is_elementwise()) return elementwise::operand_names(spec);
  Spec whole = spec;
  normalise(whole);
  const Signature ports = signature(whole);
  std::vector<std::string> names;
  names.reserve(ports.inputs.size() + ports.reals.size());
  for (const Port& port : ports.inputs) names.push_back(port.name);
  names.insert(names.end(), ports.reals.begin(), ports.reals.end());
  return names;
}

Signature Op::signature(const Spec& spec) const {
  Signature result = is_elementwise() ? elementwise::signature(spec) : rows::signature(spec);
  codegen::Interface& interface = result.interface;
  interface.scalars = result.reals;
  interface.scalars.insert(interface.scalars.end(), result.optional_reals.begin(),
                           result.optional_reals.end());
  const std::optional<size_t> round = find_key(*this, "round");
  const std::optional<size_t> portable = find_key(*this, "portable");
  interface.is_stochastic = round && spec.get(*round, Round::nearest_even) == Round::stochastic;
  interface.is_portable = portable && spec.has(*portable);
  result.layout = codegen::ArgumentLayout(interface);
  return result;
}

jit::Program Op::program(const Spec& spec, size_t variant, const jit::Target& target) const {
  const Signature ports = signature(spec);
  const codegen::Variant& chosen = variants_of(spec, target)[variant];
  codegen::Graph graph(ports.interface, chosen, target,
                       is_elementwise() ? elementwise::pack_lanes(*this, ports, variant, target)
                                        : rows::pack_lanes(target));
  if (!is_elementwise()) rows::skip_invalid_rows(spec, graph);
  stages(spec, graph);
  // A profiler shows this name.
  const std::optional<size_t> function = find_key(*this, "fn");
  const std::string symbol = fmt::format(
      "{}_{}_to_{}",
      function && is_elementwise() ? keys[*function].choices[spec.get<size_t>(*function)] : name,
      name_of(ports.inputs[0].dtype), name_of(ports.outputs[0].dtype));
  jit::Program result = codegen::write_program(graph, symbol, spec.text());
  result.regenerate = [this, spec, variant](const jit::Target& other) {
    return program(spec, variant, other);
  };
  return result;
}

std::span<const codegen::Variant> variants_of(const Spec& spec, const jit::Target& target) {
  return spec.op().is_elementwise() ? elementwise::kVariants : rows::variants_of(spec, target);
}

std::vector<std::string_view> variant_names(std::span<const codegen::Variant> variants) {
  std::vector<std::string_view> names;
  for (const codegen::Variant& variant : variants) {
    if (std::ranges::count(names, variant.name) == 0) names.push_back(variant.name);
  }
  return names;
}

std::span<const std::string_view> variant_names(const Op& op) {
  static constexpr auto kOfElements = std::to_array<std::string_view>({"contiguous", "strided"});
  static constexpr auto kOfRows =
      std::to_array<std::string_view>({"aligned", "general", "ragged", "columns"});
  if (op.is_elementwise()) return kOfElements;
  return std::span(kOfRows).first(&op == &rows::kReduce ? 4 : &op == &rows::kDequantize ? 2 : 3);
}

std::string_view find_variant(std::string_view owner, std::span<const std::string_view> names,
                              std::string_view name) {
  const auto found = std::ranges::find(names, lowercase(name));
  if (found == names.end()) {
    reject("{}: unknown variant '{}': choose {}", owner, name,
           list_choices({names.begin(), names.end()}));
  }
  return *found;
}

const wavecast_scalar* find_scalar(const wavecast_launch_args& args, std::string_view name) {
  for (const wavecast_scalar& scalar : std::span(args.scalars, args.scalar_count)) {
    if (scalar.name == name) return &scalar;
  }
  return nullptr;
}

}  // namespace wavecast::runtime
