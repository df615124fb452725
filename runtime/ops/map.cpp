#include "runtime/ops/map.h"

#include <fmt/format.h>

#include <bit>
#include <set>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/elementwise_launch.h"
#include "runtime/ops/expression.h"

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

std::vector<std::string> input_names(const Spec& spec) {
  std::vector<std::string> names;
  for (const auto& [name, column] : Expression::parse(spec.quoted()).inputs) {
    const std::string key = lowercase(name);
    if (std::ranges::count(kKeys, key, &Key::name) + std::ranges::count(kOp.counters, key) > 0) {
      reject_at(spec.quoted(), column,
                fmt::format("'{}' is one of map's own keys: give the input another name", name));
    }
    names.push_back(name);
  }
  return names;
}

void normalise(Spec& spec) {
  elementwise::name_operands(spec, input_names(spec));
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

std::string constant_source(std::string_view bits) {
  return fmt::format("repeat<32, N>({})", bits);
}

std::string input_source(const Spec& spec, size_t index) {
  const std::optional<Dtype> dtype = spec.operands().at(index).dtype;
  const auto place = std::ranges::count_if(
      std::span(spec.operands()).first(index),
      [&](const OperandWord& other) { return other.dtype.has_value() == dtype.has_value(); });
  return dtype ? fmt::format("to_f32<Dtype::{}, kPath>(x{})", identifier(*dtype), place)
               : constant_source(fmt::format("bit_cast<u32>(scalars[{}])", place));
}

// As the cast op does, and back.
std::string cast_source(Expression::Cast step, size_t argument) {
  const Dtype dtype = step.to;
  Spec cast(kOp);
  cast.set(kTo, dtype);
  if (!step.may_saturate) cast.set(kSaturate, false);
  return fmt::format(
      "to_f32<Dtype::{0}, kPath>(convert_lanes<Dtype::f32, Dtype::{0}, Round::{1}, {2}, "
      "kPath>(v{3}))",
      identifier(dtype), name_of(elementwise::rounding(cast)), elementwise::saturates(cast),
      argument);
}

std::string step_source(const Spec& spec, const Expression::Step& step,
                        std::set<std::string>& includes) {
  if (const auto* input = std::get_if<size_t>(&step.what)) return input_source(spec, *input);
  if (const auto* cast = std::get_if<Expression::Cast>(&step.what)) {
    return cast_source(*cast, step.arguments[0]);
  }
  if (const auto* constant = std::get_if<float>(&step.what)) {
    return constant_source(fmt::format("{:#010x}", std::bit_cast<uint32_t>(*constant)));
  }
  const MathFunction& function = *std::get<const MathFunction*>(step.what);
  includes.insert(fmt::format("math/{}", function.header));
  return fmt::format("step<math::{}, kPath>(v{})", function.type, fmt::join(step.arguments, ", v"));
}

// None of the user's text gets into the source: inputs go by their place, and numbers by their
// bits.
jit::Program program(const Spec& spec, size_t variant, const jit::Target& target) {
  const std::vector<Expression::Step> steps = Expression::parse(spec.quoted()).steps;
  std::set<std::string> includes{"evaluate.h"};
  elementwise::Body body{.name = "map"};
  for (size_t i = 0; i < steps.size(); ++i) {
    body.statements +=
        fmt::format("    const auto v{} = {};\n", i, step_source(spec, steps[i], includes));
    const auto* const* function = std::get_if<const MathFunction*>(&steps[i].what);
    body.is_costly |= function != nullptr && (*function)->is_costly();
  }
  body.statements += fmt::format(
      "    return convert_lanes<Dtype::f32, kTo, kRound, kSaturate, kPath>(v{}, random);\n",
      steps.size() - 1);
  body.includes.assign(includes.begin(), includes.end());
  return elementwise::program(spec, variant, target, body, elementwise::lanes_for_math);
}

}  // namespace

constinit const Op kOp = {
    .name = "map",
    .help = "an expression of tensors and scalars, computed in f32 and rounded once",
    .keys = kKeys,
    .operand_help = "one input's format, as in bias=f32, or 'scalar'",
    .variants = elementwise::kVariants,
    .counters = elementwise::kCounters,
    .input_names = input_names,
    .normalise = normalise,
    .signature = elementwise::signature,
    .program = program,
    .output_shape = elementwise::output_shape,
    .launch = elementwise::launch_math};

}  // namespace wavecast::runtime::map
