// Every function in every format and mode, through the real JIT and against MPFR.
#include <algorithm>
#include <cmath>
#include <ios>
#include <numeric>
#include <optional>
#include <random>

#include "runtime/elementwise/functions.h"
#include "runtime/spec/spec.h"
#include "tests/support/math_oracle.h"
#include "tests/support/support.h"
#include "tools/verify/behind_api.h"
#include "tools/verify/host_launcher.h"

namespace wavecast::test {
namespace {

using Codes = std::vector<uint64_t>;
// One list of codes for each operand.
using OperandCodes = std::vector<Codes>;

constexpr uint64_t kMathSeed = 7;
constexpr std::array kSmallFormats{"e5m2", "e4m3fn", "e4m3fnuz", "e5m2fnuz",
                                   "e2m3", "e3m2",   "e2m1",     "e8m0"};
constexpr std::array kModes{"",     "nearest_even", "nearest_away", "toward_zero",
                            "down", "up",           "odd",          "stochastic"};
const std::vector<wavecast_round> kSixModes{1, 2, 3, 4, 5, 6};

// The device library's function NAME, in six modes, on one of kSmallFormats.
constexpr const char* kEveryMode = R"(
#include "wavecast/functions.h"
using namespace wavecast;

template <class T, int... Modes>
void in_modes(const u64* in, u64* out, u64 count) {
  for (u64 i = 0; i < count; ++i) {
    const auto x = [&](int operand) { return T::from_bits(in[operand * count + i]); };
    ((out[Modes * count + i] = NAME<Round(Modes), false>(OPERANDS).bits), ...);
  }
}

template <class... Formats>
WAVECAST_GLOBAL void every_mode(int format, const u64* in, u64* out, u64 count) {
  ((format-- == 0 ? in_modes<Formats, 0, 1, 2, 3, 4, 5>(in, out, count) : void()), ...);
})";

Codes every_code(const Type& type) {
  Codes codes(type.mask() + 1);
  std::iota(codes.begin(), codes.end(), 0);
  return codes;
}

// Zero, both ends of the subnormals, 1, the largest number and Inf, with their neighbours and
// negations.
Codes boundaries(const Type& type) {
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  const uint64_t unit = uint64_t{1} << (type.bits == 32 ? 23 : type.mantissa_bits);
  Codes codes;
  for (const uint64_t anchor :
       {uint64_t{1}, unit, type.bias * unit, (type.bias - 1) * unit, sign - unit}) {
    for (const uint64_t code : {anchor - 1, anchor, anchor + 1}) {
      codes.insert(codes.end(), {code, code | sign});
    }
  }
  return codes;
}

OperandCodes all_combinations(const Codes& codes, int arity) {
  OperandCodes cases(arity);
  const auto count = static_cast<size_t>(std::pow(codes.size(), arity));
  for (size_t i = 0; i < count; ++i) {
    size_t rest = i;
    for (Codes& operand : cases) {
      operand.push_back(codes[std::exchange(rest, rest / codes.size()) % codes.size()]);
    }
  }
  return cases;
}

// Half are random bits. The others lie near 1, where sums cancel and tie.
void add_random(OperandCodes& cases, const Type& type, int count) {
  std::mt19937_64 random(type.format);
  const int shift = type.bits == 32 ? 23 : type.mantissa_bits;
  for (int i = 0; i < count; ++i) {
    for (Codes& operand : cases) {
      const uint64_t near_one =
          ((uint64_t{1} * type.bias - 6) << shift) + random() % (uint64_t{13} << shift);
      operand.push_back((i % 2 == 0 ? random() : near_one | (random() << (type.bits - 1))) &
                        type.mask());
    }
  }
}

OperandCodes cases_for(const Type& type, int arity) {
  if (type.bits * arity <= 16 && (arity == 1 || type.bits <= 8)) {
    return all_combinations(every_code(type), arity);
  }
  OperandCodes cases =
      type.bits < 8 ? OperandCodes(arity) : all_combinations(boundaries(type), arity);
  add_random(cases, type, 30'000);
  return cases;
}

// A function's exact results for some operands.
class Expectation {
 public:
  Expectation(std::string function, const Type& from, const Type& to, OperandCodes cases)
      : function_(std::move(function)), from_(from), to_(to), cases_(std::move(cases)) {
    // Repeats some cases, so that every case goes through a whole pack and the kernel's tail runs
    // too.
    for (Codes& operand : cases_) {
      const size_t distinct = operand.size();
      for (size_t i = 0; i < 32 || operand.size() % 32 != 7; ++i) {
        operand.push_back(operand[i * 7919 % distinct]);
      }
      bytes_.push_back(pack(operand, from.bits));
    }
    for (size_t i = 0; i < cases_[0].size(); ++i) {
      const long double exact = exact_result(function_, operands(i));
      results_.emplace_back(exact, to);
      results_down_.push_back(exact == 0 ? Rounding(exact_result(function_, operands(i), true), to)
                                         : results_.back());
    }
  }

  void check(const Context& context, const std::vector<wavecast_round>& rounds, bool saturate,
             const std::string& more_words = "") const {
    for (const wavecast_round round : rounds) {
      const std::string words = "math fn=" + function_ + " from=" + from_.name + " to=" + to_.name +
                                " round=" + kModes.at(round) +
                                (saturate ? " saturate=true " : " saturate=false ") + more_words;
      compare(run(context, words), {round, saturate}, words);
    }
  }

  // `function` is compiled from kEveryMode, and `format` is an index into kSmallFormats.
  void check(const Function& function, int format) const {
    const size_t count = cases_[0].size();
    Codes operands = cases_[0];
    for (size_t i = 1; i < cases_.size(); ++i) {
      operands.insert(operands.end(), cases_[i].begin(), cases_[i].end());
    }
    Codes results(count * 6);
    function.launch({}, format, operands.data(), results.data(), count);
    for (const wavecast_round round : kSixModes) {
      compare(std::span(results).subspan((round - 1) * count, count), {round, false},
              function_ + " of " + from_.name + ", " + kModes.at(round));
    }
  }

  [[nodiscard]] Codes run(const Context& context, const std::string& words) const {
    const verify::DeviceRef cpu{context, kCpu};
    const verify::PreparedOp op(cpu,
                                runtime::parse_spec(runtime::split_words(words), target_of(cpu)));
    verify::HostLauncher launcher(op);
    std::vector<verify::HostTensor> inputs;
    inputs.reserve(bytes_.size());
    for (const auto& bytes : bytes_) {
      inputs.push_back(
          {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}, {std::ssize(cases_[0])}});
    }
    const std::string_view result = launcher.launch(inputs, std::array{counter("seed", kMathSeed)});
    return unpack({reinterpret_cast<const uint8_t*>(result.data()), result.size()}, to_.bits,
                  cases_[0].size());
  }

 private:
  void compare(std::span<const uint64_t> actual, Mode mode, const std::string& what) const {
    for (size_t i = 0; i < actual.size(); ++i) {
      const Rounding& exact = (mode.round == WAVECAST_ROUND_DOWN ? results_down_ : results_)[i];
      const uint32_t random = documented_random(kMathSeed, i);
      ASSERT_TRUE(exact.gives(actual[i], mode, random) || is_neighbour(exact, actual[i]))
          << what << ": " << std::hexfloat << operands(i)[0] << ", " << operands(i)[1] << ", "
          << operands(i)[2] << " gave " << to_.value(actual[i]) << ", not "
          << exact.result(mode, random);
    }
  }

  [[nodiscard]] Operands operands(size_t index) const {
    Operands x{};
    for (size_t i = 0; i < cases_.size(); ++i) x.at(i) = from_.value(cases_[i][index]);
    return x;
  }

  [[nodiscard]] bool is_neighbour(const Rounding& exact, uint64_t code) const {
    return to_.format == WAVECAST_F32 && may_be_one_ulp_off(function_) &&
           (exact.gives(code, {WAVECAST_ROUND_DOWN, false}) ||
            exact.gives(code, {WAVECAST_ROUND_UP, false}));
  }

  std::string function_;
  const Type& from_;
  const Type& to_;
  OperandCodes cases_;
  std::vector<std::vector<uint8_t>> bytes_;
  std::vector<Rounding> results_;
  std::vector<Rounding> results_down_;
};

int arity_of(const std::string& function) {
  return std::ranges::count(functions_of(1), function) > 0 ? 1
         : function.starts_with("fma")                     ? 3
                                                           : 2;
}

Expectation expectation(const std::string& function, const char* from, const char* to = nullptr) {
  const Type& type = type_named(from);
  return {function, type,
          type_named(to != nullptr             ? to
                     : is_comparison(function) ? "bool"
                                               : from),
          cases_for(type, arity_of(function))};
}

std::vector<std::string> all_functions() {
  std::vector<std::string> names;
  for (const int arity : {1, 2, 3}) {
    names.insert(names.end(), functions_of(arity).begin(), functions_of(arity).end());
  }
  return names;
}

class EachFunction : public testing::TestWithParam<std::string> {};

// A unary function gets every input, and the others get boundaries and random operands.
TEST_P(EachFunction, IsCorrectlyRoundedIn16BitsInEveryMode) {
  const Context context;
  for (const char* format : {"f16", "bf16"}) {
    expectation(GetParam(), format).check(context, kSixModes, false);
  }
}

// Every input or pair of inputs is tried. One kernel that calls the device library covers every
// format and mode. The op needs a kernel for each combination, so it gets a sample of them.
TEST_P(EachFunction, IsCorrectlyRoundedIn8BitsOrFewerInEveryMode) {
  const std::string& name = GetParam();
  const Context context;
  std::optional<Function> library;
  if (runtime::find_math_function(name)->result == runtime::ResultKind::rounded) {
    const std::string operands = std::string("x(0),x(1),x(2)").substr(0, arity_of(name) * 5 - 1);
    library = context.compile(
        {.text = kEveryMode,
         .entry = "every_mode<e5m2, e4m3fn, e4m3fnuz, e5m2fnuz, e2m3, e3m2, e2m1, e8m0>",
         .options = {"-DNAME=wavecast::" + name, "-DOPERANDS=" + operands,
                     "-DWAVECAST_INLINE=", "-O0"}});
  }
  for (int i = 0; i < std::ssize(kSmallFormats); ++i) {
    const Expectation cases = expectation(name, kSmallFormats.at(i));
    if (library) cases.check(*library, i);
    const size_t turn = i + name.size() + name[1];
    if (!library || is_thorough()) {
      cases.check(context, kSixModes, false);
    } else if (turn % 3 == 0) {
      cases.check(context, {kSixModes[turn / 3 % 6]}, false);
    }
  }
}

TEST_P(EachFunction, KeepsItsBoundInF32) {
  const Context context;
  const std::vector<wavecast_round> two{WAVECAST_ROUND_NEAREST_EVEN, WAVECAST_ROUND_UP};
  expectation(GetParam(), "f32")
      .check(context, may_be_one_ulp_off(GetParam()) ? two : kSixModes, false);
}

INSTANTIATE_TEST_SUITE_P(Math, EachFunction, testing::ValuesIn(all_functions()),
                         [](const auto& info) { return info.param; });

TEST(Math, OffersTheFunctionsThatAreTested) {
  std::vector<std::string> tested = all_functions();
  EXPECT_TRUE(std::ranges::is_permutation(tested, runtime::kMathFunctionNames));
}

// Even the last bit is the same without fused multiply-add, without native instructions, and in the
// GPU's form.
TEST(Math, GivesTheSameF32BitsOnEveryTarget) {
  const Context best;
  const Context lanes({.warp_size = 64});
#ifdef __x86_64__
  const Context oldest({.cpu_isa = "x86-64"});
#else
  const Context oldest({.warp_size = 32});
#endif
  const Type& f32 = type_named("f32");
  for (const std::string function :
       {"exp10", "log2", "sin", "tanh", "erf", "rsqrt", "gelu_tanh", "fma", "floor", "rint"}) {
    const Expectation cases = expectation(function, "f32");
    const std::string words = "math from=f32 fn=" + function;
    const Codes expected = cases.run(best, words);
    const auto same = [&](uint64_t a, uint64_t b) {
      return a == b || (std::isnan(f32.value(a)) && std::isnan(f32.value(b)));
    };
    EXPECT_TRUE(std::ranges::equal(cases.run(oldest, words), expected, same)) << function;
    EXPECT_TRUE(std::ranges::equal(cases.run(lanes, words + " portable=true"), expected, same))
        << function;
  }
}

TEST(Math, SaturatesOnRequest) {
  const Context context;
  for (const char* function : {"exp", "mul", "log", "neg"}) {
    for (const char* format : {"f16", "e5m2", "e4m3fn", "e8m0"}) {
      expectation(function, format).check(context, {WAVECAST_ROUND_NEAREST_EVEN}, true);
    }
  }
}

TEST(Math, RoundsOnceToAnotherFormat) {
  const Context context;
  size_t turn = 0;
  for (const char* function : {"add", "div", "fma", "sqrt", "silu", "max"}) {
    for (const auto& [from, to] : {std::pair{"f32", "f16"},
                                   {"bf16", "e4m3fn"},
                                   {"f16", "f32"},
                                   {"tf32", "tf32"},
                                   {"f16", "e8m0"}}) {
      // Each pair of formats meets every mode.
      expectation(function, from, to).check(context, {kSixModes[turn++ % 6]}, false);
    }
  }
}

TEST(Math, RoundsStochasticallyWithTheDocumentedBits) {
  const Context context;
  for (const char* function : {"add", "div", "fma", "exp", "sqrt"}) {
    for (const char* format : {"bf16", "e4m3fn"}) {
      expectation(function, format).check(context, {WAVECAST_ROUND_STOCHASTIC}, false);
    }
  }
}

// The product is a tie, and the addend is too small for an f32 sum to show which way it leans.
TEST(Math, FmaIsRightWhereRoundingTwiceIsWrong) {
  const Context context;
  for (const char* format : {"f16", "bf16", "f32"}) {
    const Type& type = type_named(format);
    const uint64_t unit = uint64_t{1} << type.mantissa_bits;
    const uint64_t sign = uint64_t{1} << (type.bits - 1);
    const uint64_t large = (type.bias + 6) * unit;
    OperandCodes cases(3);
    int wrong_if_rounded_twice = 0;
    for (uint64_t odd = 1; odd < 40; odd += 2) {
      for (const uint64_t addend : {uint64_t{1}, sign | 1, unit, sign | unit}) {
        const std::array codes{large + odd, large + unit / 2, addend};
        for (size_t i = 0; i < 3; ++i) cases[i].push_back(codes.at(i));
        const Operands x{type.value(codes[0]), type.value(codes[1]), type.value(codes[2])};
        const long double sum = exact_result("fma", x);
        const long double wider =
            type.bits == 32 ? static_cast<double>(sum) : static_cast<float>(sum);
        const Mode mode{WAVECAST_ROUND_NEAREST_EVEN, false};
        wrong_if_rounded_twice +=
            Rounding(wider, type).result(mode) != Rounding(sum, type).result(mode) ? 1 : 0;
      }
    }
    ASSERT_GE(wrong_if_rounded_twice, 40) << format;
    Expectation("fma", type, type, cases).check(context, kSixModes, false);
  }
}

}  // namespace
}  // namespace wavecast::test
