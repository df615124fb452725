// Which checks `verify cast` makes.
#include <array>

#include "jit/error.h"
#include "runtime/ops/cast.h"
#include "tools/verify/cast_checks.h"

namespace wavecast::verify {
namespace {

namespace cast = runtime::cast;
using runtime::Spec;

// Every decoder, every encoder and every native instruction, with each of its fix-ups.
constexpr std::array kValueSpecs = {
    "from=f32 to=all",
    "from=all to=f32",
    "from=f32 to=f16,bf16,fp8,i8 round=all",
    "from=f32 to=f16,bf16,e5m2,e4m3fn,e4m3fnuz,e5m2fnuz,e8m0,i32 saturate=all",
    "from=f32 to=f16,e2m1,e8m0 round=toward_zero,up,stochastic saturate=all",
    "from=f16,bf16 to=f16,bf16,fp8,bf8,e2m1,e2m3",
    "from=f64,i64 to=f32,f16,e4m3fn,i64 round=nearest_even,stochastic",
    "from=fp8,e2m1,e3m2 to=f16,bf16,f64",
    "from=f32 to=f16,fp8 portable=true",
    "from=f16,fp8 to=f32 portable=true",
    "from=f32 to=e2m1,e2m3 to_packed=false",
    "from=e2m1,i4 to=bf16 from_packed=false",
};

constexpr std::array kLayoutSpecs = {
    "from=f32 to=fp8,e2m3,i2", "from=bf16 to=f32", "from=f16 to=e2m1 round=stochastic",
    "from=e2m1,e3m2 to=f16",   "from=f64 to=i64",
};

// No other check uses this kernel, so it is loaded in the middle of the capture.
constexpr const char* kGraphSpec = "from=bf16 to=e5m2 round=stochastic";

constexpr const char* kDefaultResults = "to=f16,bf16,e5m2,e4m3fn,e4m3fnuz,e5m2fnuz,e2m3,e3m2,e2m1";

std::vector<Spec> chosen_specs(runtime::Words words, const jit::Target& target) {
  const Spec given = runtime::expand_partial_specs(words, target).front();
  if (!given.has(cast::kFrom)) words.emplace_back("from=f32");
  if (!given.has(cast::kTo)) words.emplace_back(kDefaultResults);
  return runtime::expand_specs(words, target);
}

Check values(const Spec& spec) { return op_check(spec, "values", check_values, {0}); }
Check layouts(const Spec& spec) { return op_check(spec, "layouts", check_layouts, {0, 1}); }

Check every_input(const Spec& spec) {
  if (cast::input_bits(spec) > 32) {
    reject("--exhaustive takes inputs of 32 bits or fewer, not {}",
           runtime::name_of(spec.get<Dtype>(cast::kFrom)));
  }
  return op_check(spec, "every input", check_every_input, {0});
}

}  // namespace

std::vector<Check> cast_checks(const runtime::Words& words, const jit::Target& target,
                               bool exhaustive) {
  std::vector<Check> checks;
  if (exhaustive || words.size() > 1) {
    for (const Spec& spec : chosen_specs(words, target)) {
      checks.push_back(exhaustive ? every_input(spec) : values(spec));
      if (!exhaustive) checks.push_back(layouts(spec));
    }
    return checks;
  }
  for (const Spec& spec : specs_of("cast", kValueSpecs, target)) checks.push_back(values(spec));
  for (const Spec& spec : specs_of("cast", kLayoutSpecs, target)) checks.push_back(layouts(spec));
  for (const Spec& spec : specs_of("cast", {&kGraphSpec, 1}, target)) {
    const bool has_graphs = target.family() != jit::Family::cpu;
    checks.push_back(
        op_check(spec, has_graphs ? "graph capture" : "seed by pointer", check_graph, {}));
  }
  return checks;
}

}  // namespace wavecast::verify
