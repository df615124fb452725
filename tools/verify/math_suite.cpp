// The checks that `verify math` and `verify map` make.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "jit/error.h"
#include "runtime/ops/expression.h"
#include "runtime/ops/math.h"
#include "tools/verify/check.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_call.h"
#include "tools/verify/math_reference.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

namespace elementwise = runtime::elementwise;
namespace math = runtime::math;
using runtime::Kernel;
using runtime::Port;
using runtime::Spec;
using Codes = std::vector<uint64_t>;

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

constexpr std::array kMapSpecs = {
    "expr='x * y + z' x=bf16 y=f32 z=f16 to=bf16",
    "expr='a > b ? sqrt(abs(a)) / b : -min(bf16(a * 0.1), b)' from=f16 to=fp8",
    "expr='rint(x / scale) + zero' x=f32 scale=scalar zero=i8 to=i4 round=nearest_even",
    "expr='a + b * c - d / e' from=e2m3 to=f16 round=stochastic",
    "expr='i8_nosat(x) + e5m2_nosat(x * x)' from=f16 to=f32",
};

// Special values first. Half of the rest are of ordinary size, since random bits seldom are.
Codes sample(Dtype dtype, size_t count, std::mt19937_64& random) {
  const uint64_t mask = ~uint64_t{0} >> (64 - runtime::format_of(dtype).bits);
  std::normal_distribution<double> normal(0, 4);
  Codes codes;
  for (const long double special :
       {0.0L, -0.0L, 1.0L, -1.0L, 1.0L * INFINITY, -1.0L * INFINITY, 1.0L * NAN, largest(dtype),
        lowest(dtype), value_of(dtype, 1)}) {
    codes.push_back(round_to(dtype, special, Round::nearest_even, false));
  }
  while (codes.size() < count) {
    codes.push_back(codes.size() % 2 == 0
                        ? random() & mask
                        : round_to(dtype, normal(random), Round::nearest_even, true));
  }
  codes.resize(count);
  return codes;
}

// One tensor for each input, and for each result the element of each input that it comes from.
struct Inputs {
  std::vector<Codes> codes;
  std::vector<std::vector<int64_t>> shapes;
  size_t count = 0;
  size_t columns = 0;

  [[nodiscard]] uint64_t code(size_t input, size_t result) const {
    const std::vector<int64_t>& shape = shapes[input];
    return codes[input][shape.size() == 2 && shape[1] == 1 ? result / columns
                                                           : result % codes[input].size()];
  }
};

// Every code of a single input of 16 bits or fewer. Otherwise each special value meets each.
Inputs flat_inputs(std::span<const Port> ports) {
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  const int bits = runtime::format_of(ports[0].dtype).bits;
  const bool is_whole = ports.size() == 1 && bits <= 16;
  Inputs inputs{.count = is_whole ? (size_t{1} << bits) + 67 : 16411};
  size_t period = 1;
  for (const Port& port : ports) {
    Codes& codes = inputs.codes.emplace_back(sample(port.dtype, inputs.count, random));
    const Codes specials(codes.begin(), codes.begin() + 10);
    for (size_t i = 0; i < (is_whole ? inputs.count : 1000); ++i) {
      codes[i] = is_whole ? i % (size_t{1} << bits) : specials[i / period % 10];
    }
    period = period % 100 == 0 ? 1 : period * 10;
    inputs.shapes.push_back({static_cast<int64_t>(inputs.count)});
  }
  return inputs;
}

// A matrix, a row and a column, in turn.
Inputs broadcast_inputs(std::span<const Port> ports) {
  constexpr int64_t kRows = 13;
  constexpr int64_t kColumns = 72;
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed)
  Inputs inputs{.count = kRows * kColumns, .columns = kColumns};
  const std::array<std::vector<int64_t>, 3> shapes{{{kRows, kColumns}, {kColumns}, {kRows, 1}}};
  for (size_t i = 0; i < ports.size(); ++i) {
    const std::vector<int64_t>& shape = inputs.shapes.emplace_back(shapes.at(i % 3));
    inputs.codes.push_back(sample(
        ports[i].dtype, std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()), random));
  }
  return inputs;
}

constexpr float kScalar = 0.37F;
using Exact = std::function<long double(std::span<const long double>)>;

Tally compare_all(Kernel& kernel, const Inputs& inputs, const Exact& exact, bool within_an_ulp) {
  const runtime::Signature& ports = kernel.signature();
  std::vector<std::string> bytes(ports.inputs.size());
  std::vector<HostTensor> tensors;
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = pack_codes(inputs.codes[i], ports.inputs[i].bits);
    tensors.push_back({bytes[i], inputs.shapes[i]});
  }
  std::vector scalars{counter("seed", kSeed), counter("offset", kOffset)};
  for (const std::string& name : ports.reals) scalars.push_back(scalar(name.c_str(), kScalar));
  HostCall call(kernel);
  const std::string_view results = call(tensors, scalars);

  const Port& out = ports.outputs[0];
  Tally tally;
  std::vector<long double> x(bytes.size());
  for (size_t i = 0; i < inputs.count; ++i) {
    for (size_t j = 0; j < x.size(); ++j) x[j] = value_of(ports.inputs[j].dtype, inputs.code(j, i));
    const long double value = exact(x);
    const uint64_t expected =
        round_to(out.dtype, value, elementwise::rounding(kernel.spec()),
                 elementwise::saturates(kernel.spec()), random_bits(kSeed, kOffset + i));
    const uint64_t actual = read_code(results, out.bits, i);
    bool is_right = same_result(out.dtype, expected, actual);
    if (within_an_ulp && !is_right) {
      is_right = ulps_of_f32(static_cast<double>(value_of(out.dtype, actual)),
                             static_cast<double>(value)) < 1;
    }
    tally.count(is_right, [&] {
      return fmt::format("({:.9g}) gave {:.9g}, not {:.9g}", fmt::join(x, ", "),
                         value_of(out.dtype, actual), value_of(out.dtype, expected));
    });
  }
  return tally;
}

// A long double holds every integer, but would round their products, and round an f64's twice.
long double plain_result(std::string_view name, Dtype from, std::span<const long double> x) {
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

Tally check_math(Kernel& kernel, const Inputs& inputs) {
  const std::string_view name = math::function_of(kernel.spec()).name;
  if (const Dtype from = kernel.signature().inputs[0].dtype; !runtime::is_narrow(from)) {
    return compare_all(
        kernel, inputs, [&](std::span<const long double> x) { return plain_result(name, from, x); },
        false);
  }
  const MathReference<long double> reference(name, elementwise::rounding(kernel.spec()));
  const auto exact = [&](std::span<const long double> x) {
    MathReference<long double>::Operands operands{};
    std::ranges::copy(x, operands.begin());
    return reference(operands);
  };
  return compare_all(
      kernel, inputs, exact,
      kernel.signature().outputs[0].dtype == Dtype::f32 && is_approximate_in_f32(name));
}

Tally check_every_f32(Kernel& kernel) {
  constexpr uint32_t kPiece = 1 << 20;
  const std::string_view name = math::function_of(kernel.spec()).name;
  const MathReference<double> reference(name, Round::nearest_even);
  const bool is_approximate = is_approximate_in_f32(name);
  HostCall call(kernel);
  std::vector<uint32_t> codes(kPiece);
  Tally tally;
  for (uint64_t base = 0; base <= UINT32_MAX && tally.wrong == 0; base += kPiece) {
    std::iota(codes.begin(), codes.end(), base);
    const std::string_view results =
        call({reinterpret_cast<const char*>(codes.data()), kPiece * 4UL}, kPiece, 0, 0);
    for (uint32_t i = 0; i < kPiece; ++i) {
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

long double evaluate_step(const runtime::Expression::Step& step,
                          std::span<const long double> inputs,
                          std::span<const long double> earlier) {
  const auto through = [](Dtype dtype, long double x, bool may_saturate = true) {
    const bool is_float = runtime::is_float(dtype);
    return value_of(dtype,
                    round_to(dtype, x, is_float ? Round::nearest_even : Round::toward_zero,
                             may_saturate && (!is_float || runtime::format_of(dtype).bits <= 8)));
  };
  MathReference<long double>::Operands x{};
  std::ranges::transform(step.arguments, x.begin(), [&](size_t index) { return earlier[index]; });
  if (const auto* input = std::get_if<size_t>(&step.what)) {
    return through(Dtype::f32, inputs[*input]);
  }
  if (const auto* constant = std::get_if<float>(&step.what)) return *constant;
  if (const auto* cast = std::get_if<runtime::Expression::Cast>(&step.what)) {
    return through(Dtype::f32, through(cast->to, x[0], cast->may_saturate));
  }
  const std::string_view name = std::get<const runtime::MathFunction*>(step.what)->name;
  if (name == "where") return x[0] != 0 ? x[1] : x[2];
  if (name == "not" || name == "and" || name == "or") {
    return (name == "not"   ? x[0] == 0
            : name == "and" ? x[0] != 0 && x[1] != 0
                            : x[0] != 0 || x[1] != 0)
               ? 1
               : 0;
  }
  if (is_approximate_in_f32(name)) {
    reject(
        "map: an f32 {0} may be either of two numbers, so there is nothing to compare with: "
        "verify math fn={0} instead",
        name);
  }
  return through(Dtype::f32, MathReference<long double>(name, Round::nearest_even)(x));
}

Tally check_map(Kernel& kernel, const Inputs& inputs) {
  const auto expression = runtime::Expression::parse(kernel.spec().quoted());
  const auto exact = [&](std::span<const long double> tensors) {
    std::vector<long double> operands;
    size_t next = 0;
    for (const auto& operand : kernel.spec().operands()) {
      operands.push_back(operand.dtype ? tensors[next++] : kScalar);
    }
    std::vector<long double> values;
    values.reserve(expression.steps.size());
    for (const auto& step : expression.steps) {
      values.push_back(evaluate_step(step, operands, values));
    }
    return values.back();
  };
  return compare_all(kernel, inputs, exact, false);
}

void add_checks(std::vector<Check>& checks, const Spec& spec,
                Tally (*check)(Kernel&, const Inputs&), bool with_broadcasting) {
  checks.push_back(op_check(
      spec, "values",
      [check](Kernel& kernel) { return check(kernel, flat_inputs(kernel.signature().inputs)); },
      {elementwise::kContiguous}));
  if (!with_broadcasting || spec.op().signature(spec).inputs.size() == 1) return;
  checks.push_back(op_check(spec, "broadcasting",
                            [check](Kernel& kernel) {
                              return check(kernel, broadcast_inputs(kernel.signature().inputs));
                            },
                            {elementwise::kStrided}));
}

std::vector<Spec> chosen_specs(runtime::Words words, const jit::Target& target, bool exhaustive) {
  const Spec given = runtime::expand_partial_specs(words, target).front();
  if (!given.has(math::kFunction)) words.emplace_back("fn=all");
  if (!given.has(math::kFrom)) words.emplace_back(exhaustive ? "from=f32" : "from=f16,bf16");
  return runtime::expand_specs(words, target);
}

std::vector<Check> exhaustive_checks(const std::vector<Spec>& specs) {
  std::vector<Check> checks;
  for (const Spec& spec : specs) {
    const runtime::Signature ports = spec.op().signature(spec);
    if (ports.inputs.size() > 1) continue;
    if (ports.inputs[0].bits <= 16) {
      add_checks(checks, spec, check_math, false);
    } else if (ports.outputs[0].dtype == Dtype::f32 && !elementwise::saturates(spec) &&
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

}  // namespace

std::vector<Check> math_checks(const runtime::Words& words, const jit::Target& target,
                               bool exhaustive) {
  if (exhaustive) return exhaustive_checks(chosen_specs(words, target, true));
  std::vector<Check> checks;
  if (words.size() > 1) {
    for (const Spec& spec : chosen_specs(words, target, false)) {
      add_checks(checks, spec, check_math, true);
    }
    return checks;
  }
  for (const Spec& spec : specs_of("math", kMathSpecs, target)) {
    add_checks(checks, spec, check_math, math::function_of(spec).name == "fma");
  }
  return checks;
}

std::vector<Check> map_checks(const runtime::Words& words, const jit::Target& target) {
  std::set<Spec> specs;
  if (words.size() == 1) {
    specs = specs_of("map", kMapSpecs, target);
  } else {
    std::ranges::copy(runtime::expand_specs(words, target), std::inserter(specs, specs.end()));
  }
  std::vector<Check> checks;
  for (const Spec& spec : specs) add_checks(checks, spec, check_map, true);
  return checks;
}

}  // namespace wavecast::verify
