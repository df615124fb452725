#include "tools/verify/rows/trial.h"

#include <fmt/format.h>

#include <cmath>

#include "runtime/ops/rows/quantization.h"
#include "tools/verify/reference.h"
#include "tools/verify/rows/math_reference.h"
#include "tools/verify/rows/quantization_reference.h"

namespace wavecast::verify::rows {
namespace {

using runtime::Spec;
using runtime::rows::has;

// With a NaN at one end alone, an overflow may or may not give it.
bool allows(const Allowed& allowed, Dtype dtype, uint64_t code) {
  if (same_result(dtype, code, allowed.low) || same_result(dtype, code, allowed.high)) return true;
  const long double value = value_of(dtype, code);
  const long double low = value_of(dtype, allowed.low);
  const long double high = value_of(dtype, allowed.high);
  return !same_result(dtype, allowed.low, allowed.high) && !std::isnan(value) && !(value < low) &&
         !(value > high);
}

std::string describe(const Allowed& allowed, Dtype dtype) {
  if (!allowed.is_written) return "left as it was";
  const auto low = static_cast<double>(value_of(dtype, allowed.low));
  const auto high = static_cast<double>(value_of(dtype, allowed.high));
  return allowed.low == allowed.high ? fmt::format("{}", low)
                                     : fmt::format("from {} to {}", low, high);
}

}  // namespace

std::optional<Spec> first_op_of(const Spec& spec) {
  using runtime::rows::get;
  if (!has(spec, "scheme") || !runtime::find_key(spec.op(), "via")) return std::nullopt;
  Spec first = spec;
  runtime::rows::set(first, "to", get(spec, "via", get<Dtype>(spec, "from")));
  first.unset(runtime::elementwise::kRound);
  for (const runtime::Key& key : runtime::rows::kFusionKeys) {
    first.unset(runtime::rows::index_of(spec, key.name));
  }
  return runtime::complete(first);
}

Trial::Trial(runtime::Context& context, const runtime::Kernel& kernel, Problem problem,
             Tally& tally)
    : problem_(std::move(problem)), tally_(tally) {
  const Spec& spec = kernel.spec();
  const std::optional<Spec> first = first_op_of(spec);
  if (!first) {
    expected_ = spec.op().name == "quantize"
                    ? expect_quantized(spec, problem_, problem_.inputs.at("x"))
                    : expect_rounded(spec, problem_);
    return;
  }
  Problem own = problem_;
  std::erase_if(own.reals, [](const auto& real) { return real.first != "eps"; });
  expected_ = expect_rounded(*first, own);
  const Outcome alone = rows::run(context.kernel(*first, kernel.device().id()), own);
  compare(alone, "before quantising");
  auto unquantized = expected_.extract("x");
  unquantized.key() = "unquantized";
  if (has(spec, "unquantized")) expected_.insert(std::move(unquantized));
  expected_.merge(expect_quantized(spec, problem_, alone.outputs.at("x")));
}

void Trial::run(runtime::Kernel& kernel, const Arrangement& arrangement) {
  compare(rows::run(kernel, problem_, arrangement),
          fmt::format("{}, on {}", arrangement.text(), kernel.target().description()));
}

void Trial::compare(const Outcome& outcome, const std::string& how) {
  const auto fault = [&](const std::string& what) {
    return fmt::format("{}, for x of shape {}, {}", what,
                       runtime::shape_text(problem_.inputs.at("x").shape), how);
  };
  tally_.count(outcome.guards_held, [&] { return fault("a byte outside the outputs changed"); });
  for (auto& entry : expected_) {
    const std::string& name = entry.first;
    Expected& expected = entry.second;
    const Output& output = outcome.outputs.at(name);
    tally_.count(output.shape == expected.shape, [&] {
      return fault(fmt::format("{} has shape {}", name, runtime::shape_text(output.shape)));
    });
    for (size_t i = 0; output.shape == expected.shape && i < output.codes.size(); ++i) {
      Allowed& allowed = expected.elements[i];
      const uint64_t code = output.codes[i];
      const bool is_right =
          allowed.is_written ? allows(allowed, output.dtype, code) : output.is_unchanged[i];
      tally_.count(is_right, [&] {
        return fault(fmt::format("{}[{}] is {} and not {}", name, i,
                                 static_cast<double>(value_of(output.dtype, code)),
                                 describe(allowed, output.dtype)));
      });
      if (is_right && allowed.is_written) allowed = Allowed::only(code);
    }
  }
}

}  // namespace wavecast::verify::rows
