#include "runtime/ops/elementwise.h"

#include <fmt/format.h>

#include <algorithm>

#include "jit/error.h"

namespace wavecast::runtime::elementwise {
namespace {

std::string operand_source(size_t slot, const Port& port) {
  return fmt::format("Operand<{}, {}, {}>", slot, format_of(port.dtype).bits, port.bits);
}

bool has_packable_input(const Spec& spec) {
  return (spec.has(kFrom) && is_packable(spec.get<Dtype>(kFrom))) ||
         std::ranges::any_of(spec.operands(), [](const OperandWord& operand) {
           return operand.dtype && is_packable(*operand.dtype);
         });
}

}  // namespace

Round rounding(const Spec& spec) {
  return spec.get(kRound,
                  is_float(spec.get<Dtype>(kTo)) ? Round::nearest_even : Round::toward_zero);
}

bool saturates(const Spec& spec) {
  const auto to = spec.get<Dtype>(kTo);
  if (format_of(to).encoding == Encoding::finite) return true;
  return spec.get(kSaturate,
                  is_float(to) ? format_of(to).bits <= 8 : is_float(spec.get(kFrom, Dtype::f32)));
}

int output_bits(const Spec& spec) {
  return width_of(spec.get<Dtype>(kTo), spec.get(kToPacked, true));
}

void name_operands(Spec& spec, const std::vector<std::string>& names) {
  std::vector<OperandWord> operands;
  for (const std::string& name : names) {
    const OperandWord* given = spec.operand(name);
    if (given == nullptr && !spec.has(kFrom)) {
      reject("'{0}' has no format: give from= for all the inputs, or {0}= for this one", name);
    }
    operands.push_back(given != nullptr ? *given : OperandWord{name, spec.get<Dtype>(kFrom)});
  }
  spec.operands() = std::move(operands);
  spec.unset(kFrom);
}

Dtype common_format(const Spec& spec) {
  std::optional<Dtype> common;
  for (const OperandWord& operand : spec.operands()) {
    if (operand.dtype) common = !common || common == operand.dtype ? *operand.dtype : Dtype::f32;
  }
  return common.value_or(spec.get<Dtype>(kFrom));
}

void settle_keys(Spec& spec) {
  const auto to = spec.get<Dtype>(kTo);
  spec.set(kRound, rounding(spec));
  spec.set(kSaturate, saturates(spec));
  if (to == Dtype::boolean) spec.unset(kRound);
  if (to == Dtype::boolean || format_of(to).encoding == Encoding::finite) spec.unset(kSaturate);
  if (spec.get(kFromPacked, true) || !has_packable_input(spec)) spec.unset(kFromPacked);
  if (output_bits(spec) == format_of(to).bits) spec.unset(kToPacked);
  if (!spec.get<bool>(kPortable)) spec.unset(kPortable);
}

Signature signature(const Spec& spec) {
  Signature result;
  const std::vector<std::string> names = spec.op().input_names(spec);
  for (const std::string& name : names) {
    const OperandWord* operand = spec.operand(name);
    const std::optional<Dtype> dtype = operand != nullptr ? operand->dtype : spec.get<Dtype>(kFrom);
    if (!dtype) {
      result.reals.push_back(name);
      continue;
    }
    result.inputs.push_back({.name = name,
                             .role = names.size() == 1 ? "input" : fmt::format("input '{}'", name),
                             .dtype = *dtype,
                             .bits = width_of(*dtype, spec.get(kFromPacked, true))});
  }
  result.outputs.push_back(
      {.name = "x", .role = "output", .dtype = spec.get<Dtype>(kTo), .bits = output_bits(spec)});
  return result;
}

int lanes_for_math(const Signature& /*signature*/, size_t /*variant*/, const jit::Target& target) {
  return target.is_gpu_form() ? 8 : 32;
}

int slots_for(const Signature& signature) {
  const size_t needed = std::max(signature.inputs.size(), signature.reals.size());
  return needed == 1 ? 1 : needed <= 4 ? 4 : kMaxInputs;
}

jit::Program program(const Spec& spec, size_t variant, const jit::Target& target, const Body& body,
                     LaneCount lanes) {
  const Signature ports = signature(spec);
  const int slots = slots_for(ports);
  const bool is_tabulated =
      body.is_costly && !target.is_gpu_form() && variant == kContiguous && slots == 1 &&
      ports.reals.empty() && rounding(spec) != Round::stochastic &&
      (ports.inputs[0].bits == 8 || ports.inputs[0].bits == 16) && ports.outputs[0].bits >= 8;
  std::string includes = is_tabulated ? "#include \"wavecast/ops/tabulated.h\"\n" : "";
  for (const std::string& header : body.includes) {
    includes += fmt::format("#include \"wavecast/{}\"\n", header);
  }
  std::string parameters;
  std::string operands = operand_source(slots, ports.outputs[0]);
  for (size_t i = 0; i < ports.inputs.size(); ++i) {
    parameters += fmt::format(", const Pack<{}, N>& x{}", format_of(ports.inputs[i].dtype).bits, i);
    operands += ", " + operand_source(i, ports.inputs[i]);
  }
  const std::string entry = fmt::format("wavecast_{}_to_{}_{}", body.name,
                                        name_of(spec.get<Dtype>(kTo)), kVariants.at(variant));
  return {.label = fmt::format("{} [{}]", spec.text(), kVariants.at(variant)),
          .entry = entry,
          .body = fmt::format(
              R"({}#include "wavecast/ops/elementwise.h"
namespace wavecast {{
constexpr Dtype kTo = Dtype::{};
constexpr Round kRound = Round::{};
constexpr bool kSaturate = {};
constexpr Path kPath = Path::{};
struct Body {{
  static constexpr bool kIsStochastic = kRound == Round::stochastic;
  static constexpr int kScalars = {};
  template <int N>
  static WAVECAST_FN auto run(const float* scalars, RandomStream random{}) {{
{}  }}
}};
using Op = {}<Body, {}, {}>;
WAVECAST_KERNEL({}, {}Args<{}>, Op::{})
}}
)",
              includes, identifier(spec.get<Dtype>(kTo)), name_of(rounding(spec)), saturates(spec),
              spec.get<bool>(kPortable) ? "portable" : "native", ports.reals.size(), parameters,
              body.statements, is_tabulated ? "Tabulated" : "Elementwise",
              lanes(ports, variant, target), operands, entry,
              variant == kContiguous ? "Contiguous" : "Strided", slots, kVariants.at(variant))};
}

}  // namespace wavecast::runtime::elementwise
