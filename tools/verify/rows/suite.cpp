// The checks of the row ops, at sizes that an emulator can bear.
#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/rows/keys.h"
#include "tools/verify/rows/trial.h"

namespace wavecast::verify {
namespace rows {
namespace {

using runtime::Spec;

// An op, and words for it.
constexpr auto kStandard = std::to_array<std::pair<const char*, const char*>>({
    {"quantize", "from=bf16 scheme=tensor,token,group,block,mx to=fp8"},
    {"quantize", "from=bf16 scheme=mx to=e2m1"},
    {"quantize", "from=f16 scheme=group to=bf8 reciprocal=true ub=2"},
    {"quantize", "from=f32 scheme=tensor scale=scalar to=e5m2 round=sr"},
    {"quantize", "from=f32 scheme=tensor to=i4 reciprocal=false valid_rows=i64"},
    {"quantize", "from=f16 scheme=token to=e4m3fnuz max=224 ub=3 reciprocal=true valid_rows=i32"},
    {"quantize", "from=f32 scheme=token to=i8 min_scale=0 reciprocal_amax=true"},
    {"quantize",
     "from=f32 scheme=group group=256 pow2=true reciprocal_max=true scale_layout=column_major"},
    {"quantize", "from=bf16 scheme=group group=4 to=e3m2 min_amax=0.01"},
    {"quantize", "from=f32 scheme=block group=24 block_rows=2 valid_rows=i32"},
    {"quantize", "from=f32 scheme=mx to=e2m1 scale_round=ceil,even"},
    {"quantize", "from=f32 scheme=mx to=e2m3 scale_round=rceil scale_layout=aiter valid_rows=i32"},
    {"quantize", "from=bf16 scheme=mx scale=true to=e2m1 to_packed=false"},
    {"quantize", "from=f32 scheme=nvfp4 scale_layout=nvidia"},
    {"quantize", "from=f32 scheme=axis axis=0 to=u8 zero_point=true"},
    {"quantize", "from=f16 scheme=group group=5 scale=f16 to=i4 zero_point=true"},
    {"dequantize", "from=fp8 scheme=token,block to=bf16"},
    {"dequantize", "from=e2m3 scheme=mx scale_layout=aiter"},
    {"dequantize", "from=e2m1 scheme=nvfp4 to=f16 valid_rows=i32"},
    {"dequantize", "from=i8 scheme=tensor scale=scalar zero_point=scalar"},
    {"dequantize", "from=i16 scheme=axis"},
    {"dequantize", "from=u4 scheme=group group=3 axis=0 scale=bf16 zero_point=true to=bf16"},
    {"rmsnorm", "from=f32"},
    {"rmsnorm", "from=bf16 residual=true stepwise=true"},
    {"rmsnorm", "from=f16 weight=f32 weight_offset=1 valid_rows=i32"},
    {"rmsnorm", "from=bf16 residual=true stepwise=true scheme=token to=fp8 unquantized=true"},
    {"rmsnorm",
     "from=f16 weight=f32 weight_offset=1 valid_rows=i32 scheme=mx to=e2m1 scale_layout=aiter"},
    {"rmsnorm", "from=bf16 residual=true scheme=token,group to=fp8"},
    {"rmsnorm", "from=f16 residual=true scheme=token to=fp8 unquantized=true"},
    {"rmsnorm", "from=f32 scheme=tensor scale=f32 to=fp8"},
    {"layernorm", "from=f32"},
    {"layernorm", "from=bf16 residual=f32 weight=none bias=none scheme=group via=f32 to=i8"},
    {"softmax", "from=f32"},
    {"softmax", "from=bf16 valid_rows=i32 round=sr"},
    {"log_softmax", "from=f32"},
    {"log_softmax", "from=f16 axis=0"},
    {"silu_mul", "from=f32"},
    {"silu_mul", "from=bf16 stepwise=true valid_rows=i32 scheme=group to=fp8 unquantized=true"},
    {"silu_mul", "from=bf16 interleaved=true alpha=1.702 limit=7 up_offset=1 scheme=token to=fp8"},
    {"gelu_mul", "from=f32 y=true"},
    {"gelu_mul", "from=bf16"},
    {"gelu_mul", "from=f16 approximate=tanh via=f32 scheme=nvfp4 global_scale=f32"},
    {"reduce", "from=f32 fn=sum axis=0,-1"},
    {"reduce", "from=bf16 fn=mean to=f32 valid_rows=i32"},
    {"reduce", "from=bf16 fn=min,absmax_nan axis=0 keepdims=true"},
    {"reduce", "from=f32 fn=max,absmax"},
});

// With enough axes for the spec's.
Shape fitted(const Spec& spec, Shape shape) {
  const int axis = runtime::rows::get(spec, "axis", -1);
  const auto rank = static_cast<size_t>(axis < 0 ? -axis : axis + 1);
  if (rank > runtime::kMaxRank) reject("axis is {}, but no tensor has so many axes", axis);
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  if (runtime::rows::has(spec, "axis") && !runtime::rows::has(spec, "scheme") &&
      shape.back() > 1000) {
    std::swap(shape.back(), shape.at(axis < 0 ? axis + shape.size() : axis));
  }
  return shape;
}

struct Case {
  Shape shape;
  std::vector<Arrangement> arrangements = {{}};
};

Check check_of(const Spec& spec, std::string what, Values values, const std::vector<Case>& cases) {
  const auto run = [=](runtime::Context& context, runtime::Device& device) {
    Tally tally;
    runtime::Kernel& kernel = context.kernel(spec, device.id());
    uint64_t seed = 0;
    for (const Case& each : cases) {
      Trial trial(context, kernel, make_problem(spec, fitted(spec, each.shape), ++seed, values),
                  tally);
      for (const Arrangement& arrangement : each.arrangements) trial.run(kernel, arrangement);
    }
    return tally;
  };
  const auto jobs = [=](const jit::Destination& destination) {
    std::vector<runtime::WarmJob> all;
    for (const Spec& each : {spec, first_op_of(spec).value_or(spec)}) {
      for (size_t variant = 0; variant < runtime::variants_of(each, destination.target).size();
           ++variant) {
        all.push_back({each.op().program(each, variant, destination.target), destination});
      }
    }
    return all;
  };
  return {.kernel = spec.text(), .what = std::move(what), .run = run, .jobs = jobs};
}

std::vector<Case> usual_cases(const Spec& spec) {
  std::vector<Arrangement> layouts{{.in_place = true, .in_graph = true}};
  for (int layout = 0; layout < kLayoutCount; ++layout) {
    layouts.push_back({.layout = static_cast<Layout>(layout), .in_place = layout % 3 == 1});
  }
  std::vector<Case> cases{
      {{3, 3, 45}, layouts},
      {{4, 160}, layouts},
      {{131, 32}},
      {{5, 1}},
      {{0, 128}},
      {{2, 1248}},
      {{2, 2880}, {{}, {.in_place = true}}},
      {{1, 7168}},
      {{2, 3583}},
      {{1, 16384}},
      {{2, 16384 + 1001}, {{}, {.in_place = true, .workspace = true, .in_graph = true}}}};
  if (spec.op().name == "reduce") {
    // Columns that are shallow, deep enough to share, and deeper than a tile.
    const std::vector<Arrangement> both{{}, {.workspace = true, .in_graph = true}};
    cases.insert(
        cases.end(),
        {{{6, 5, 900}}, {{7, 4, 300}, both}, {{72, 3000}, both}, {{17, 16384 + 1001}, both}});
  }
  return cases;
}

}  // namespace

std::set<Spec> standard_specs(const std::string& op, const jit::Target& target) {
  std::vector<const char*> lines;
  for (const auto& [name, words] : kStandard) {
    if (name == op) lines.push_back(words);
  }
  return specs_of(op, lines, target);
}

}  // namespace rows

std::vector<Check> row_checks(runtime::Words words, const jit::Target& target) {
  std::set<runtime::Spec> specs = rows::standard_specs(lowercase(words.front()), target);
  if (words.size() > 1) {
    const auto gives_format = [](const std::string& word) {
      return lowercase(word).starts_with("from=");
    };
    if (std::ranges::none_of(words, gives_format)) {
      words.emplace_back(lowercase(words.front()) == "dequantize" ? "from=fp8" : "from=bf16,f32");
    }
    const std::vector<runtime::Spec> named = runtime::expand_specs(words, target);
    specs = {named.begin(), named.end()};
  }
  std::vector<Check> checks;
  for (const runtime::Spec& spec : specs) {
    checks.push_back(
        rows::check_of(spec, "shapes and layouts", rows::Values::usual, rows::usual_cases(spec)));
    checks.push_back(rows::check_of(spec, "extreme values", rows::Values::extreme,
                                    {{{96, 64}}, {{40, 7}}, {{16, 1088}}}));
    const bool has_own_scales =
        runtime::rows::has(spec, "scheme") && !runtime::rows::has(spec, "scale");
    if (has_own_scales && spec.op().name == "quantize") {
      checks.push_back(
          rows::check_of(spec, "every amax", rows::Values::every_amax, {{{128, 128}}}));
    }
  }
  return checks;
}

}  // namespace wavecast::verify
