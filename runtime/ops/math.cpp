#include "runtime/ops/math.h"

#include <fmt/format.h>

#include "jit/error.h"
#include "runtime/ops/elementwise_launch.h"

namespace wavecast::runtime::math {
namespace {

constexpr std::array<Key, kOwnKeys + 1> kKeys = {{
    {"from", KeyType::narrow_format, false, "the inputs' format: a float of up to 32 bits"},
    {"to", KeyType::narrow_format, false,
     "default: bool for a comparison, else the inputs' format, or f32 if they differ"},
    elementwise::kRoundKey,
    elementwise::kSaturateKey,
    elementwise::kFromPackedKey,
    elementwise::kToPackedKey,
    elementwise::kPortableKey,
    {"fn", KeyType::choice, true, "the function, such as exp or add", kMathFunctionNames},
}};

std::vector<std::string> input_names(const Spec& spec) {
  std::vector<std::string> names{"x", "y", "z"};
  names.resize(function_of(spec).arity);
  return names;
}

void check_format(std::string_view key, std::optional<Dtype> dtype) {
  if (!dtype) reject("{} cannot be a scalar: pass a tensor with no axes, or use map", key);
  if (!is_narrow(*dtype)) {
    reject(
        "{} is {}, but math works on floats of up to 32 bits: cast it, or use map, which "
        "computes in f32",
        key, name_of(*dtype));
  }
}

void normalise(Spec& spec) {
  const Result result = function_of(spec).result;
  elementwise::name_operands(spec, input_names(spec));
  const Dtype from = elementwise::common_format(spec);
  bool mixed = false;
  for (const OperandWord& operand : spec.operands()) {
    check_format(operand.name, operand.dtype);
    mixed |= operand.dtype != from;
  }
  if (!mixed) {
    spec.operands().clear();
    spec.set(kFrom, from);
  }
  const Dtype to = spec.get(kTo, result == Result::truth ? Dtype::boolean : from);
  if (result != Result::truth) check_format("the result", to);
  spec.set(kTo, to);
  // A function that only picks or tidies its operand has nothing to round, and keeps an Inf.
  const bool is_exact = result == Result::exact && to == from && to != Dtype::tf32;
  if (is_exact) spec.set(kSaturate, spec.get(kSaturate, false));
  elementwise::settle_keys(spec);
  if (is_exact || result == Result::truth) spec.unset(kRound);
}

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target) {
  const MathFunction& function = function_of(spec);
  const Dtype from = elementwise::common_format(spec);
  std::string arguments;
  for (size_t i = 0; i < function.arity; ++i) {
    const std::optional<Dtype> own = spec.has(kFrom) ? std::nullopt : spec.operands()[i].dtype;
    arguments += own ? fmt::format(", to_f32<Dtype::{}, kPath>(x{})", name_of(*own), i)
                     : fmt::format(", x{}", i);
  }
  const elementwise::Body body{
      .name = fmt::format("{}_{}", function.name, name_of(from)),
      .includes = {"evaluate.h", fmt::format("math/{}", function.header)},
      .statements = fmt::format(
          "    return evaluate<math::{}, Dtype::{}, kTo, kRound, kSaturate, kPath, N>(random{});\n",
          function.type, name_of(from), arguments)};
  return elementwise::program(spec, variant, target, body, elementwise::lanes_for_math);
}

}  // namespace

constinit const Op kOp = {.name = "math",
                          .help = "a function of the inputs x, y and z, correctly rounded",
                          .keys = kKeys,
                          .operand_help = "the format of x, y or z alone, as in y=f32",
                          .variants = elementwise::kVariants,
                          .counters = elementwise::kCounters,
                          .input_names = input_names,
                          .normalise = normalise,
                          .signature = elementwise::signature,
                          .program = program,
                          .output_shape = elementwise::output_shape,
                          .launch = elementwise::launch_math};

}  // namespace wavecast::runtime::math
