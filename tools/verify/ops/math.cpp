// The checks of `verify math`. The functions' exact values are in tools/verify/math_reference.h.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "runtime/ops/math.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_launcher.h"
#include "tools/verify/math_reference.h"
#include "tools/verify/op_reference.h"

namespace wavecast::verify {
namespace {

namespace elementwise = runtime::elementwise;
namespace math = runtime::math;
using runtime::Spec;

// Every function, every way of evaluating one, and every native instruction.
constexpr std::array kMathSpecs = {
    "fn=all from=f16,bf16,f32",
    "fn=add,mul,div,fma,sqrt,rsqrt,exp,exp10,log10,sin,tanh,silu,gelu from=f16,bf16 round=down",
    "fn=sub,div,fma,sqrt,exp2,cos from=f32 round=up",
    "fn=add,fma,exp from=bf16 round=stochastic",
    "fn=add,mul,exp,max from=fp8,e2m1,e8m0",
    "fn=add,fma from=f16 portable=true",
    "fn=fma x=bf16 y=e3m2 z=f32 to=f16",
    "fn=add,div,abs,lt from=i8,u32,i64,f64",
};

// MathReference's long double would round a product of 64-bit integers, and round an f64 result
// twice, so such arithmetic is done in the operands' own type.
long double f64_or_integer_result(std::string_view name, Dtype from,
                                  std::span<const long double> x) {
  const MathReference<long double> exact(name, Round::nearest_even);
  if (from == Dtype::f64) {
    const auto a = static_cast<double>(x.front());
    const auto b = static_cast<double>(x.back());
    if (name == "add" || name == "sub") return name == "add" ? a + b : a - b;
    return name == "mul" ? a * b : name == "div" ? a / b : exact({a, b, 0});
  }
  const auto a = static_cast<__int128>(x.front());
  const auto b = static_cast<__int128>(x.back());
  if (name == "div") return b == 0 ? 0 : static_cast<uint64_t>(a / b);
  if (name == "mul") return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
  if (name == "add" || name == "sub") return static_cast<uint64_t>(name == "add" ? a + b : a - b);
  return exact({x.front(), x.back(), 0});
}

ElementReference math_elements(const Spec& spec) {
  const std::string_view name = math::function_of(spec).name;
  const runtime::Signature signature = spec.op().signature(spec);
  if (const Dtype from = signature.inputs[0].dtype; !runtime::is_math_float(from)) {
    return {[=](std::span<const long double> x) { return f64_or_integer_result(name, from, x); }};
  }
  const MathReference<long double> function(name, elementwise::rounding(spec));
  const auto exact = [function](std::span<const long double> x) {
    MathReference<long double>::Operands operands{};
    std::ranges::copy(x, operands.begin());
    return function(operands);
  };
  const bool is_approximate =
      signature.outputs[0].dtype == Dtype::f32 && is_approximate_in_f32(name);
  return {.exact = exact, .max_ulps = is_approximate ? 1.0 : 0};
}

void add_math_checks(std::vector<Check>& checks, const Spec& spec, bool with_broadcasting) {
  std::ranges::move(elementwise_checks(spec, math_elements, with_broadcasting),
                    std::back_inserter(checks));
}

Tally check_every_f32(const PreparedOp& op) {
  constexpr uint32_t kChunk = 1 << 20;
  const std::string_view name = math::function_of(op.spec).name;
  const MathReference<double> reference(name, Round::nearest_even);
  const bool is_approximate = is_approximate_in_f32(name);
  HostLauncher launcher(op);
  std::vector<uint32_t> codes(kChunk);
  Tally tally;
  for (uint64_t base = 0; base <= UINT32_MAX && tally.wrong == 0; base += kChunk) {
    std::iota(codes.begin(), codes.end(), base);
    const std::string_view results =
        launcher.launch({reinterpret_cast<const char*>(codes.data()), kChunk * 4UL}, kChunk, 0, 0);
    for (uint32_t i = 0; i < kChunk; ++i) {
      const auto x = std::bit_cast<float>(codes[i]);
      const auto actual = std::bit_cast<float>(static_cast<uint32_t>(read_code(results, 32, i)));
      const double exact = reference({x, 0, 0});
      const double ulps = ulps_of_f32(actual, is_approximate ? exact : static_cast<float>(exact));
      if (is_approximate) tally.max_ulps = std::max(tally.max_ulps, ulps);
      tally.count(is_approximate ? ulps < 1 : ulps == 0,
                  [&] { return fmt::format("{} gave {}, not {:.12g}", x, actual, exact); });
    }
  }
  return tally;
}

std::vector<Spec> chosen_functions(const Selection& selection) {
  runtime::Words words = selection.words;
  const Spec given = runtime::expand_partial_specs(words, selection.target).front();
  if (!given.has(math::kFunction)) words.emplace_back("fn=all");
  if (!given.has(math::kFrom)) {
    words.emplace_back(selection.exhaustive ? "from=f32" : "from=f16,bf16");
  }
  return runtime::expand_specs(words, selection.target);
}

std::vector<Check> exhaustive_checks(const std::vector<Spec>& specs) {
  std::vector<Check> checks;
  for (const Spec& spec : specs) {
    const runtime::Signature signature = spec.op().signature(spec);
    if (signature.inputs.size() > 1) continue;
    if (signature.inputs[0].bits <= 16) {
      add_math_checks(checks, spec, false);
    } else if (signature.outputs[0].dtype == Dtype::f32 && !elementwise::saturates(spec) &&
               elementwise::rounding(spec) == Round::nearest_even) {
      checks.push_back(op_check(spec, "every input", check_every_f32, {elementwise::kContiguous}));
    }
  }
  if (checks.empty()) {
    reject(
        "math: --exhaustive takes functions of one input, and from f32 only to f32 at "
        "nearest_even");
  }
  return checks;
}

std::vector<Check> math_checks(const OpReference& reference, const Selection& selection) {
  if (selection.exhaustive) return exhaustive_checks(chosen_functions(selection));
  std::vector<Check> checks;
  if (!selection.is_standard()) {
    for (const Spec& spec : chosen_functions(selection)) add_math_checks(checks, spec, true);
    return checks;
  }
  // Every function broadcasts through the same code, so one function checks that for all.
  for (const Spec& spec : selected_specs(reference, selection)) {
    add_math_checks(checks, spec, math::function_of(spec).name == "fma");
  }
  return checks;
}

constexpr std::array kMathReferences{OpReference{
    .op = "math", .standard_specs = kMathSpecs, .checks = math_checks, .takes_exhaustive = true}};

}  // namespace

extern "C" constinit const ReferenceList math_references = kMathReferences;

}  // namespace wavecast::verify
