#include "runtime/ops/rows/plan.h"

#include <fmt/format.h>

namespace wavecast::runtime::rows {
namespace {

class Ports {
 public:
  explicit Ports(const Spec& spec) : spec_(spec) {}

  Plan::Tensor input(const std::string& name, Dtype dtype) {
    const int bits = width_of(dtype, get(spec_, "from_packed", true));
    signature.inputs.push_back({name, role("input", name), dtype, bits});
    return {.dtype = dtype, .bits = bits, .input = signature.inputs.size() - 1};
  }

  Plan::Tensor output(const std::string& name, Dtype dtype) {
    const int bits = width_of(dtype, get(spec_, "to_packed", true));
    signature.outputs.push_back({name, role("output", name), dtype, bits});
    return {.dtype = dtype, .bits = bits, .output = signature.outputs.size() - 1};
  }

  // An input, a scalar or nothing, as the key of that name says.
  Plan::Tensor operand(const std::string& name) {
    if (is_scalar(spec_, name)) signature.reals.push_back(name);
    const std::optional<Dtype> dtype = operand_format(spec_, name);
    return dtype ? input(name, *dtype) : Plan::Tensor{};
  }

  Signature signature;

 private:
  static std::string role(const std::string& side, const std::string& name) {
    return name == "x" ? side : fmt::format("{} '{}'", side, name);
  }

  const Spec& spec_;
};

void add_inputs(const Spec& spec, Ports& ports, Plan& plan) {
  plan.tensors[kX] = ports.input("x", get<Dtype>(spec, "from"));
  plan.tensors[kY] = ports.operand("y");
  plan.tensors[kWeight] = ports.operand("weight");
  plan.tensors[kBias] = ports.operand("bias");
  if (has(spec, "residual")) plan.tensors[kY] = ports.operand("residual");
  plan.tensors[kScale] = ports.operand("scale");
  plan.tensors[kZeroPoint] = ports.operand("zero_point");
  plan.global_scale = ports.operand("global_scale");
  plan.valid_rows = ports.operand("valid_rows");
  if (plan.source.results == Results::of_halves) {
    plan.tensors[kY] = {.dtype = plan.tensors[kX].dtype, .bits = plan.tensors[kX].bits};
  }
}

void add_outputs(const Spec& spec, Ports& ports, Plan& plan) {
  plan.tensors[kOut] = ports.output("x", get<Dtype>(spec, "to"));
  if (const auto& recipe = plan.quantization; recipe && recipe->scales != Scales::given) {
    plan.tensors[kScale] = ports.output("scale", recipe->scale_format);
    if (recipe->scheme == Scheme::nvfp4 && recipe->measures_tensor) {
      plan.global_scale = ports.output("global_scale", Dtype::f32);
    }
    if (recipe->has_float_recipe()) ports.signature.optional_reals.emplace_back("ub");
    if (recipe->scheme == Scheme::token) ++plan.totals;
  }
  if (has(spec, "residual")) plan.tensors[kYOut] = ports.output("residual", plan.tensors[kY].dtype);
  const Dtype via = get(spec, "via", plan.tensors[kX].dtype);
  plan.tensors[kUnquantized] =
      has(spec, "unquantized") ? ports.output("unquantized", via) : Plan::Tensor{.dtype = via};
}

}  // namespace

Signature signature(const Spec& spec, Source source) {
  Plan plan{.source = std::move(source)};
  if (has(spec, "scheme")) plan.quantization.emplace(spec);
  plan.quantizes = plan.quantization && find_key(spec.op(), "max");
  plan.totals = plan.source.totals;
  plan.keeps_axis = get<bool>(spec, "keepdims");
  plan.eps = real(spec, "eps");
  plan.upper_bound = real(spec, "ub", plan.upper_bound);
  Ports ports(spec);
  if (has(spec, "eps")) ports.signature.optional_reals.emplace_back("eps");
  add_inputs(spec, ports, plan);
  add_outputs(spec, ports, plan);
  // A row that has totals has to fit its team.
  if (plan.totals > 0) plan.source.packs = 4;
  ports.signature.details = std::move(plan);
  return std::move(ports.signature);
}

void drop_idle_packing(Spec& spec, Source source) {
  const Signature ports = signature(spec, std::move(source));
  if (std::ranges::none_of(ports.inputs, is_packable, &Port::dtype)) {
    spec.unset(elementwise::kFromPacked);
  }
  if (std::ranges::none_of(ports.outputs, is_packable, &Port::dtype)) {
    spec.unset(elementwise::kToPacked);
  }
}

}  // namespace wavecast::runtime::rows
