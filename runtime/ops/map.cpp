#include "runtime/ops/map.h"

#include <fmt/format.h>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/elementwise.h"
#include "runtime/ops/expression_stages.h"

namespace wavecast::runtime::map {
namespace {

using enum elementwise::KeyIndex;

constexpr std::array<Key, kOwnKeys + 1> kKeys = {{
    {"from", KeyType::format, false, "the format of each input that has none of its own"},
    {"to", KeyType::format, false, "default: the inputs' format if it is one float, else f32"},
    elementwise::kRoundKey,
    elementwise::kSaturateKey,
    elementwise::kFromPackedKey,
    elementwise::kToPackedKey,
    elementwise::kPortableKey,
    {"expr", KeyType::text, true, "an expression, such as 'x * sigmoid(x) + bias'"},
}};

constexpr auto kInputs = std::to_array<TensorDeclaration>({
    {"*", ShapeRule::broadcast, "a name in the expression; inputs go in the order of first use",
     elementwise::input_format, false},
});

std::vector<std::string> named_inputs(const Spec& spec) {
  std::vector<std::string> names;
  for (const auto& [name, column] : Expression::parse(spec.quoted()).inputs) {
    const std::string key = lowercase(name);
    if (std::ranges::count(kKeys, key, &Key::name) + std::ranges::count(Op::kCounters, key) > 0) {
      reject_at(spec.quoted(), column,
                fmt::format("'{}' is one of map's own keys: give the input another name", name));
    }
    names.push_back(name);
  }
  return names;
}

void normalise(Spec& spec) {
  elementwise::name_operands(spec, named_inputs(spec));
  const auto scalars = static_cast<size_t>(
      std::ranges::count(spec.operands(), std::optional<Dtype>(), &OperandWord::dtype));
  const size_t tensors = spec.operands().size() - scalars;
  if (tensors == 0) reject("the expression has no tensor in it, as x is in 'x + 1'");
  if (std::max(tensors, scalars) > elementwise::kMaxInputs) {
    reject("the expression has {} tensors and {} scalars, but the limit is {} of each", tensors,
           scalars, elementwise::kMaxInputs);
  }
  const Dtype common = elementwise::common_format(spec);
  spec.set(kTo, spec.get(kTo, is_float(common) ? common : Dtype::f32));
  elementwise::settle_keys(spec);
}

// None of the user's text gets into the source: inputs go by their place, and numbers by their
// bits.
void stages(const Spec& spec, codegen::Graph& graph) {
  const Expression expression = Expression::parse(spec.quoted());
  std::vector<codegen::Value> inputs;
  for (const OperandWord& operand : spec.operands()) {
    inputs.push_back(operand.dtype ? read(graph, graph.input(operand.name))
                                   : graph.floats("$0", graph.scalar(operand.name)));
  }
  write(graph, graph.output("x"), expression_stages(graph, expression, inputs),
        elementwise::rounding_of(spec));
}

}  // namespace

constinit const Op kOp = {
    .name = "map",
    .help = "an expression of tensors and scalars, computed in f32 and rounded once",
    .keys = kKeys,
    .operand_help = "one input's format, as in bias=f32, or 'scalar'",
    .inputs = kInputs,
    .outputs = elementwise::kOneOutput,
    .normalise_keys = normalise,
    .stages = stages,
    .named_inputs = named_inputs};

}  // namespace wavecast::runtime::map
