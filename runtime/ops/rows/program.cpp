// The source of a row kernel: a Config, and one line that runs its op.
#include <fmt/format.h>

#include "runtime/ops/rows/rows.h"

namespace wavecast::runtime::rows {
namespace {

std::string line(std::string_view type, std::string_view name, std::string_view value) {
  return fmt::format("  static constexpr {} {} = {};\n", type, name, value);
}

std::string whole(std::string_view name, int value) {
  return line("int", name, std::to_string(value));
}

std::string enumerator(std::string_view type, std::string_view name, std::string_view value) {
  return line(type, name, fmt::format("{}::{}", type, value));
}

template <class Enum, size_t Count>
std::string enumerator(std::string_view type, const std::array<std::string_view, Count>& names,
                       Enum value) {
  return enumerator(type, fmt::format("k{}", type), names.at(static_cast<size_t>(value)));
}

std::string scale_constants(const Spec& spec, const Quantization& recipe) {
  return constant("kHasZeroPoint", has(spec, "zero_point")) +
         enumerator("Scheme", kSchemes, recipe.scheme) +
         enumerator("ScaleLayout", kScaleLayouts, recipe.layout) + whole("kGroup", recipe.group) +
         constant("kHasAxis", recipe.axis.has_value()) +
         constant("kBlocksRows", recipe.block_rows > 1 || (recipe.axis && recipe.group > 1));
}

std::string recipe_constants(const Spec& spec, const Quantization& recipe) {
  constexpr auto kOrigins = std::to_array<std::string_view>({"given", "in_pass", "measured"});
  return enumerator("Scales", kOrigins, recipe.scales) +
         enumerator("ScaleRound", kScaleRounds, recipe.scale_round) + whole("kRun", recipe.run()) +
         constant("kMeasuresTensor", recipe.measures_tensor) +
         constant("kIsFused", &spec.op() != &kQuantize) + constant("kMax", recipe.max) +
         constant("kClamps", recipe.clamps) + constant("kMinAmax", recipe.min_amax) +
         constant("kMinScale", recipe.min_scale) + constant("kReciprocal", recipe.reciprocal) +
         constant("kReciprocalMax", has(spec, "reciprocal_max")) +
         constant("kReciprocalAmax", has(spec, "reciprocal_amax")) +
         constant("kPow2", has(spec, "pow2"));
}

std::string config(const Spec& spec, const Plan& plan) {
  std::vector<std::string> formats;
  std::vector<int> bits;
  for (const Plan::Tensor& tensor : plan.tensors) {
    formats.push_back(fmt::format("Dtype::{}", identifier(tensor.dtype)));
    bits.push_back(tensor.bits);
  }
  std::string text =
      line("Dtype", "kFormats[kSlots]", fmt::format("{{{}}}", fmt::join(formats, ", "))) +
      line("int", "kBits[kSlots]", fmt::format("{{{}}}", fmt::join(bits, ", "))) +
      enumerator("Path", "kPath", has(spec, "portable") ? "portable" : "native") +
      enumerator("Round", "kRound", name_of(get(spec, "round", Round::nearest_even))) +
      constant("kSaturate", elementwise::saturates(spec)) +
      constant("kStepwise", has(spec, "stepwise")) + whole("kCountBits", plan.valid_rows.bits) +
      whole("kTotals", plan.totals) + whole("kPacks", plan.source.packs) + plan.source.constants;
  if (plan.quantization) text += scale_constants(spec, *plan.quantization);
  if (plan.quantization && plan.quantizes) text += recipe_constants(spec, *plan.quantization);
  return text;
}

}  // namespace

std::string constant(std::string_view name, bool value) {
  return line("bool", name, value ? "true" : "false");
}

std::string constant(std::string_view name, float value) {
  return line("float", name, fmt::format("{:.9e}F", value));
}

jit::Program program(const Spec& spec, size_t variant, const jit::Target& /*target*/) {
  const Signature ports = spec.op().signature(spec);
  const Plan& plan = plan_of(ports);
  const std::string_view form = kVariants.at(variant);
  const std::string entry =
      fmt::format("wavecast_{}_{}_to_{}_{}", spec.op().name, name_of(get<Dtype>(spec, "from")),
                  name_of(get<Dtype>(spec, "to")), form);
  return {.label = fmt::format("{} [{}]", spec.text(), form),
          .entry = entry,
          .body = fmt::format(R"(#include "wavecast/ops/{}"
{}namespace wavecast::rowwise {{
struct Config {{
{}}};
WAVECAST_SIZED_KERNEL({}, 1, kLargestTeam, Args, run<Config, Form::{}, {}, {}>)
}}
)",
                              plan.source.header,
                              plan.quantizes ? "#include \"wavecast/ops/quantize.h\"\n" : "",
                              config(spec, plan), entry, form, plan.source.type,
                              plan.quantizes ? "Quantizer" : "Store")};
}

size_t variant_count(const Spec& spec) {
  return plan_of(spec.op().signature(spec)).totals > 0 ? spec.op().variants.size() : 2;
}

std::vector<std::string> input_names(const Spec& spec) {
  Spec whole_spec = spec;
  spec.op().normalise(whole_spec);
  const Signature ports = spec.op().signature(whole_spec);
  std::vector<std::string> names = ports.reals;
  for (const Port& port : ports.inputs) {
    names.insert(names.end() - std::ssize(ports.reals), port.name);
  }
  return names;
}

}  // namespace wavecast::runtime::rows
