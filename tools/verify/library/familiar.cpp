// One kernel that calls every CUDA, HIP and Ascend name in familiar.h, for f16 and for bf16.
#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <random>

#include "runtime/elementwise/functions.h"
#include "tools/verify/library/check_kernel.h"
#include "tools/verify/math_reference.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

constexpr size_t kThreads = 128;

// source_for replaces TYPES with aliases for H and H2, CASES with a `put` for each case, and WORD
// with "half" or "bfloat16".
constexpr std::string_view kFamiliarKernel = R"(#include <stdint.h>
#include "wavecast/familiar.h"
TYPES

template <class T>
__device__ __forceinline__ uint64_t bits_of(T value) {
  struct Bytes { uint8_t of[sizeof(T)]; };
  uint64_t bits = 0;
  for (int i = 0; i < sizeof(T); ++i) bits |= uint64_t{reinterpret_cast<Bytes&>(value).of[i]} << 8 * i;
  return bits;
}
// UPDATED gives a pair: what the atomic returned, and what the cell then holds.
#define UPDATED(call) (cell[0] = a, old = call, make_WORD2(old, cell[0]))
#define STORED(call) (cell[0] = a, call, cell[0])

extern "C" __global__ void __launch_bounds__(128)
    check(const H* in, const float4* floats, const int64_t* integers, H* cells, uint64_t* out) {
  __shared__ int32_t mirror[128];
  const uint32_t t = blockIdx.x * blockDim.x * gridDim.y + threadIdx.x;
  const H a = in[3 * t], b = in[3 * t + 1], c = in[3 * t + 2];
  const H2 p = {a, b}, q = {b, c}, r = {c, a};
  const float f = floats[t].x, g = floats[t].y, h = floats[t].z;
  const float2 fg = make_float2(f, g);
  const int64_t n = integers[t];
  H* const cell = cells + t;
  H old;
  mirror[t] = t;
  __syncthreads();
  uint64_t* next = out + t;
#define put(...) *next = bits_of(__VA_ARGS__), next += 128
CASES}
)";

// What the kernel's variables hold in one thread.
struct ThreadInputs {
  std::array<long double, 3> abc;
  std::array<long double, 3> fgh;
  int64_t n;
};

// Thread `t` of the block, in warps of `warp` threads.
struct ThreadView {
  std::span<const ThreadInputs> all;
  size_t t;
  size_t warp;

  [[nodiscard]] long double half(size_t i) const { return all[t].abc.at(i % 3); }
  [[nodiscard]] long double real(size_t i) const { return all[t].fgh.at(i); }
};

using Lanes = std::vector<long double>;

// An expression in the kernel. Its lanes must equal those of `exact`, rounded to `dtype`.
struct FamiliarCase {
  std::string expression;
  Dtype dtype;
  std::function<Lanes(const ThreadView&)> exact;
  Round round = Round::nearest_even;
  bool saturate = false;
  bool within_an_ulp = false;
};

class FamiliarCases {
 public:
  explicit FamiliarCases(Dtype half) : half_(half) {
    add_arithmetic();
    add_f32();
    add_conversions();
    add_pairs();
    add_warp();
    add_memory();
  }

  [[nodiscard]] const std::vector<FamiliarCase>& all() const { return cases_; }

 private:
  void add(std::string expression, Dtype dtype, std::function<Lanes(const ThreadView&)> exact,
           Round round = Round::nearest_even, bool saturate = false) {
    cases_.push_back({std::move(expression), dtype, std::move(exact), round, saturate});
  }

  // For an expression that only moves data. `picks` says which of a (0), b (1) and c (2) each lane
  // is.
  void add_copy(std::string expression, Dtype dtype, const std::vector<size_t>& picks) {
    add(std::move(expression), dtype, [picks](const ThreadView& in) {
      Lanes lanes;
      for (const size_t pick : picks) lanes.push_back(in.half(pick));
      return lanes;
    });
  }

  // A call of `name` with as many of the one-letter `arguments` as `function` takes.
  static std::string call(std::string_view name, std::string_view function,
                          std::string_view arguments) {
    return fmt::format("{}({})", name,
                       arguments.substr(0, runtime::find_math_function(function)->arity * 3 - 2));
  }

  static long double in_lane(std::string_view function, const ThreadView& in, size_t lane) {
    return MathReference<long double>(
        function, Round::nearest_even)({in.half(lane), in.half(lane + 1), in.half(lane + 2)});
  }

  void add_function(const std::string& single, const std::string& pair,
                    const std::string& function) {
    const bool is_test =
        runtime::find_math_function(function)->result == runtime::ResultKind::truth;
    add(call(single, function, "a, b, c"), is_test ? Dtype::boolean : half_,
        [function](const ThreadView& in) { return Lanes{in_lane(function, in, 0)}; });
    if (pair.empty()) return;
    add(call(pair, function, "p, q, r"), half_, [function](const ThreadView& in) {
      return Lanes{in_lane(function, in, 0), in_lane(function, in, 1)};
    });
  }

  void add_arithmetic() {
    for (const std::string name : {"add", "sub", "mul", "fma"}) {
      add_function("__h" + name + "_sat", "__h" + name + "2_sat", name + "_clamped");
    }
    for (const std::string name :
         {"add", "sub", "mul", "fma", "neg", "abs", "max", "min", "isnan"}) {
      add_function("__h" + name, "__h" + name + "2", name);
    }
    for (const std::string name : {"eq", "ne", "lt", "le", "gt", "ge"}) {
      add_function("__h" + name, "__h" + name + "2", name);
      add("__hb" + name + "2(p, q)", Dtype::boolean, [name](const ThreadView& in) {
        return Lanes{in_lane(name, in, 0) * in_lane(name, in, 1)};
      });
    }
    add_function("__hdiv", "__h2div", "div");
    add_function("__hneq", "__hneq2", "neg");
    add_function("__hmax_nan", "__hmax2_nan", "max_nan");
    add_function("__hmin_nan", "__hmin2_nan", "min_nan");
    add("__hisinf(a)", Dtype::i32, [](const ThreadView& in) {
      return Lanes{std::isinf(in.half(0)) ? std::copysign(1, in.half(0)) : 0};
    });
    for (const std::string name :
         {"exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tanh", "sqrt", "rsqrt",
          "rcp", "floor", "ceil", "trunc", "rint"}) {
      add_function("h" + name, "h2" + name, name);
    }
  }

  void add_f32() {
    const auto add_name = [&](const std::string& name, const std::string& function) {
      add(call(name, function, "f, g, h"), Dtype::f32, [function](const ThreadView& in) {
        return Lanes{MathReference<long double>(function, Round::nearest_even)(in.all[in.t].fgh)};
      });
      cases_.back().within_an_ulp = is_approximate_in_f32(function);
    };
    // The f32 functions are slow to compile, so only the f16 kernel has them.
    if (half_ != Dtype::f16) return;
    for (const std::string name :
         {"exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tanh", "erf", "sqrt",
          "rsqrt", "floor", "ceil", "trunc", "rint", "round", "fma"}) {
      add_name(name + "f", name);
    }
    for (const std::string name : {"abs", "max", "min"}) add_name("f" + name + "f", name);
    for (const std::string name : {"exp", "log", "log2", "sin", "cos"}) {
      add_name("__" + name + "f", name);
    }
    for (const std::string name : {"add", "sub", "mul", "div", "rcp", "sqrt"}) {
      add_name("__f" + name + "_rn", name);
    }
    add_name("nearbyintf", "rint");
    add("copysignf(f, -1)", Dtype::f32,
        [](const ThreadView& in) { return Lanes{-std::fabs(in.real(0))}; });
    add("__saturatef(f)", Dtype::f32, [](const ThreadView& in) {
      return Lanes{in.real(0) > 0 ? std::min(in.real(0), 1.0L) : 0};
    });
    for (const auto& [suffix, round] : {std::pair{"rn", Round::nearest_even},
                                        {"rz", Round::toward_zero},
                                        {"rd", Round::down},
                                        {"ru", Round::up}}) {
      add(
          fmt::format("__float2int_{}(f)", suffix), Dtype::i32,
          [](const ThreadView& in) { return Lanes{in.real(0)}; }, round, true);
      add(
          fmt::format("__int2float_{}(n)", suffix), Dtype::f32,
          [](const ThreadView& in) { return Lanes{value_of(Dtype::i32, in.all[in.t].n)}; }, round);
    }
    add("(int)(__popc(t) + __popcll(t) + 100 * __ffs(t + 128) + 10000 * __clz(t))", Dtype::i32,
        [](const ThreadView& in) {
          const auto t = static_cast<uint32_t>(in.t);
          return Lanes{2.0L * std::popcount(t) + 100 * (std::countr_zero(t + 128) + 1) +
                       10'000 * std::countl_zero(t)};
        });
    add_name("__fmaf_rn", "fma");
    add_name("__fdividef", "div");
    add("isnan(f) || isinf(f)", Dtype::boolean,
        [](const ThreadView& in) { return Lanes{std::isfinite(in.real(0)) ? 0.0L : 1}; });
    add("max(min((int)t, 90), 7)", Dtype::i32,
        [](const ThreadView& in) { return Lanes{1.0L * std::clamp<size_t>(in.t, 7, 90)}; });
    add("__int_as_float(__float_as_uint(f))", Dtype::f32,
        [](const ThreadView& in) { return Lanes{in.real(0)}; });
  }

  void add_integers(const std::string& suffix, Round round) {
    for (const auto& [name, dtype] : {std::pair{"int", Dtype::i32},
                                      {"uint", Dtype::u32},
                                      {"ll", Dtype::i64},
                                      {"ull", Dtype::u64}}) {
      add(
          fmt::format("__WORD2{}{}(a)", name, suffix), dtype,
          [](const ThreadView& in) { return Lanes{in.half(0)}; }, round, true);
      for (const bool saturate : {false, true}) {
        add(
            fmt::format("__{}2WORD{}{}(n)", name, suffix, saturate ? "_sat" : ""), half_,
            [dtype = dtype](const ThreadView& in) {
              return Lanes{value_of(dtype, in.all[in.t].n)};
            },
            round, saturate);
      }
    }
  }

  void add_conversions() {
    const auto f = [](const ThreadView& in) { return Lanes{in.real(0)}; };
    const auto fg = [](const ThreadView& in) { return Lanes{in.real(0), in.real(1)}; };
    struct RoundingSuffix {
      std::string suffix;
      Round round;
      std::string to_integral;
    };
    for (const RoundingSuffix& mode : {RoundingSuffix{"_rn", Round::nearest_even, "rint"},
                                       {"_rz", Round::toward_zero, "trunc"},
                                       {"_rd", Round::down, "floor"},
                                       {"_ru", Round::up, "ceil"},
                                       {"_rna", Round::nearest_away, "round"},
                                       {"_ro", Round::odd, ""}}) {
      for (const bool saturate : {false, true}) {
        const std::string suffix = mode.suffix + (saturate ? "_sat" : "");
        add("__float2WORD" + suffix + "(f)", half_, f, mode.round, saturate);
        add("__float22WORD2" + suffix + "(fg)", half_, fg, mode.round, saturate);
      }
      if (mode.to_integral.empty()) continue;
      add_integers(mode.suffix, mode.round);
      add_function("__WORD2WORD" + mode.suffix, "", mode.to_integral);
    }
    for (const char* name : {"__float2WORD(f)", "__double2WORD(f)", "castFromFloat<H>(f)"}) {
      add(name, half_, f);
    }
    add("__floats2WORD2_rn(f, g)", half_, fg);
    add("__float2WORD2_rn(f)", half_,
        [](const ThreadView& in) { return Lanes{in.real(0), in.real(0)}; });
    for (const char* name : {"__WORD2float(a)", "castToFloat(a)", "__low2float(p)"}) {
      add_copy(name, Dtype::f32, {0});
    }
    add_copy("__high2float(p)", Dtype::f32, {1});
    add_copy("__WORD22float2(p)", Dtype::f32, {0, 1});
    for (const char* name : {"__WORD_as_ushort(a)", "__WORD_as_short(a)",
                             "__ushort_as_WORD(bits_of(a))", "__short_as_WORD(bits_of(a))"}) {
      add_copy(name, half_, {0});
    }
  }

  void add_pairs() {
    const std::vector<std::pair<const char*, std::vector<size_t>>> picks{
        {"p.x", {0}},
        {"p.y", {1}},
        {"make_WORD2(c, b)", {2, 1}},
        {"__halves2WORD2(b, a)", {1, 0}},
        {"__WORD2WORD2(c)", {2, 2}},
        {"__low2WORD(q)", {1}},
        {"__high2WORD(q)", {2}},
        {"__low2WORD2(q)", {1, 1}},
        {"__high2WORD2(q)", {2, 2}},
        {"__lows2WORD2(p, r)", {0, 2}},
        {"__highs2WORD2(p, r)", {1, 0}},
        {"__lowhigh2highlow(q)", {2, 1}}};
    for (const auto& [expression, lanes] : picks) add_copy(expression, half_, lanes);
  }

  void add_shuffle(const std::string& suffix, int argument, size_t (*source)(size_t lane)) {
    const auto exact = [source](const ThreadView& in) {
      const ThreadInputs& theirs = in.all[in.t / 16 * 16 + source(in.t % 16)];
      return Lanes{theirs.abc[0], theirs.abc[1]};
    };
    for (const char* form :
         {"__shfl{}(p, {}, 16)", "asc_shfl{}(p, {}, 16)", "__shfl{}_sync(0xFFFFFFFF, p, {}, 16)",
          "__shfl{}_sync(~0ULL, p, {}, 16)"}) {
      add(fmt::format(fmt::runtime(form), suffix, argument), half_, exact);
    }
  }

  void add_warp() {
    add("mirror[127 - t]", Dtype::i32, [](const ThreadView& in) { return Lanes{127.0L - in.t}; });
    add("(__syncwarp(), __threadfence(), warpSize)", Dtype::i32,
        [](const ThreadView& in) { return Lanes{1.0L * in.warp}; });
    add("(__syncwarp(~0U), __ballot_sync(~0U, t % 32 == t / 32))", Dtype::u32,
        [](const ThreadView& in) { return Lanes{1.0L * (1 << (in.t / 32))}; });
    add("__any_sync(~0U, t == 40) + 2 * __all_sync(~0U, t != 70)", Dtype::i32,
        [](const ThreadView& in) {
          return Lanes{in.t / 32 == 1 ? 3.0L : in.t / 32 == 2 ? 0 : 2};
        });
    add_shuffle("", 19, [](size_t /*lane*/) { return size_t{3}; });
    add_shuffle("_up", 3, [](size_t lane) { return lane < 3 ? lane : lane - 3; });
    add_shuffle("_down", 3, [](size_t lane) { return lane > 12 ? lane : lane + 3; });
    add_shuffle("_xor", 5, [](size_t lane) { return lane ^ 5; });
    add("__shfl_xor_sync(0xFFFFFFFF, t, warpSize / 2)", Dtype::u32,
        [](const ThreadView& in) { return Lanes{1.0L * (in.t ^ (in.warp / 2))}; });
    const auto first = [](const ThreadView& in) { return 1.0L * (in.t - in.t % in.warp); };
    add("asc_reduce_min(H(t))", half_, [first](const ThreadView& in) { return Lanes{first(in)}; });
    add("asc_reduce_max(H(t))", half_,
        [first](const ThreadView& in) { return Lanes{first(in) + in.warp - 1}; });
    add("asc_reduce_add(H(t))", half_, [first](const ThreadView& in) {
      return Lanes{(2 * first(in) + in.warp - 1) * in.warp / 2};
    });
  }

  void add_memory() {
    for (const auto& [cuda, function] :
         {std::pair{"Add", "add"}, {"Sub", "sub"}, {"Min", "min"}, {"Max", "max"}}) {
      for (const std::string& name :
           {fmt::format("atomic{}", cuda), fmt::format("asc_atomic_{}", function)}) {
        add("UPDATED(" + name + "(cell, b))", half_, [function = function](const ThreadView& in) {
          return Lanes{in.half(0), in_lane(function, in, 0)};
        });
      }
    }
    for (const char* update : {"atomicExch(cell, b)", "asc_atomic_exch(cell, b)",
                               "atomicCAS(cell, a, b)", "asc_atomic_cas(cell, a, b)"}) {
      add_copy(fmt::format("UPDATED({})", update), half_, {0, 1});
    }
    add_copy("(*(volatile H*)cell = b, H(*(volatile H*)cell))", half_, {1});
    add_copy("UPDATED(atomicCAS(cell, __ushort_as_WORD(bits_of(a) ^ 1), b))", half_, {0, 0});
    add("(__syncthreads(), atomicOr(mirror + t, 256), atomicXor(mirror + t, 1), atomicAnd(mirror + "
        "t, ~2), mirror[t])",
        Dtype::i32, [](const ThreadView& in) { return Lanes{1.0L * (((in.t | 256) ^ 1) & ~2U)}; });
    for (const char* load : {"__ldg", "__ldca", "__ldcg", "asc_ldca", "asc_ldcg"}) {
      add_copy(fmt::format("{}(in + 3 * t + 2)", load), half_, {2});
    }
    for (const char* store : {"__stwb", "__stcg", "__stwt", "__stcs", "asc_stcg", "asc_stwt"}) {
      add_copy(fmt::format("STORED({}(cell, c))", store), half_, {2});
    }
  }

  Dtype half_;
  std::vector<FamiliarCase> cases_;
};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string with_format_word(const std::string& text, Dtype half) {
  return replaced(text, "WORD", half == Dtype::f16 ? "half" : "bfloat16");
}

std::string source_for(Dtype half) {
  std::string lines;
  const FamiliarCases cases(half);
  for (const FamiliarCase& each : cases.all()) {
    lines += fmt::format("  put({});\n", each.expression);
  }
  const char* types =
      half == Dtype::f16 ? "using H = __half; using H = half; using H2 = __half2; using H2 = half2;"
                         : "using H = __hip_bfloat16; using H = __nv_bfloat16; using H2 = "
                           "__hip_bfloat162; using H2 = __nv_bfloat162;";
  return with_format_word(
      replaced(replaced(std::string(kFamiliarKernel), "TYPES", types), "CASES", lines), half);
}

// The first 64 threads get special values in every variable, and the rest get ordinary numbers.
std::vector<ThreadInputs> sample_inputs(Dtype half) {
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  constexpr std::array<long double, 12> kSpecial{
      0, -0.0L, 1, -2.5, 0.5, INFINITY, -INFINITY, NAN, 65519, -70000, 1e-7, 1.00048828125};
  const auto draw = [&](Dtype dtype, size_t thread) {
    const long double ordinary =
        std::ldexp(std::normal_distribution<double>()(random), static_cast<int>(random() % 12) - 5);
    const long double value = thread < 64 ? kSpecial.at(random() % kSpecial.size()) : ordinary;
    return rounded_to(dtype, value, Round::nearest_even, false);
  };
  std::vector<ThreadInputs> all(kThreads);
  for (size_t t = 0; t < kThreads; ++t) {
    for (long double& value : all[t].abc) value = draw(half, t);
    for (long double& value : all[t].fgh) value = draw(Dtype::f32, t);
    all[t].n = static_cast<int64_t>(random()) >> (t % 2 == 0 ? 45 + t % 9 : t / 2);
  }
  return all;
}

void compare_case(const FamiliarCase& each, const ThreadView& thread, uint64_t packed, Tally& tally,
                  const std::string& name) {
  const int bits = runtime::format_of(each.dtype).bits;
  const Lanes lanes = each.exact(thread);
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    const uint64_t actual = (packed >> (lane * bits)) & (~uint64_t{0} >> (64 - bits));
    const uint64_t expected = round_to(each.dtype, lanes[lane], each.round, each.saturate);
    const bool is_close =
        each.within_an_ulp && ulps_of_f32(static_cast<double>(value_of(each.dtype, actual)),
                                          static_cast<double>(lanes[lane])) < 1;
    tally.count(is_close || same_result(each.dtype, expected, actual), [&] {
      return fmt::format("{} gave {:.9g} in thread {}, not {:.9g}", name,
                         value_of(each.dtype, actual), thread.t, value_of(each.dtype, expected));
    });
  }
}

Tally check_names(const CheckKernel& kernel, Dtype half) {
  const std::vector<ThreadInputs> values = sample_inputs(half);
  std::vector<uint64_t> halves;
  std::vector<uint64_t> floats;
  std::vector<uint64_t> integers;
  for (const ThreadInputs& thread : values) {
    for (const long double x : thread.abc) {
      halves.push_back(round_to(half, x, Round::nearest_even, false));
    }
    for (const long double x : thread.fgh) {
      floats.push_back(round_to(Dtype::f32, x, Round::nearest_even, false));
    }
    floats.push_back(0);
    integers.push_back(thread.n);
  }
  const FamiliarCases cases(half);
  const DeviceCodes out(kernel.device, 64, cases.all().size() * kThreads);
  const DeviceCodes in(kernel.device, 16, halves);
  const DeviceCodes reals(kernel.device, 32, floats);
  const DeviceCodes wholes(kernel.device, 64, integers);
  const DeviceCodes cells(kernel.device, 16, kThreads);
  kernel.function.launch({1, kThreads}, in.data(), reals.data(), wholes.data(), cells.data(),
                         out.data());
  const std::vector<uint64_t> results = out.read();
  Tally tally;
  for (size_t i = 0; i < results.size(); ++i) {
    const FamiliarCase& each = cases.all()[i / kThreads];
    compare_case(each, {values, i % kThreads, kernel.warp_size()}, results[i], tally,
                 with_format_word(each.expression, half));
  }
  return tally;
}

}  // namespace

std::vector<Check> familiar_checks() {
  std::vector<Check> checks;
  for (const Dtype half : {Dtype::f16, Dtype::bf16}) {
    checks.push_back(kernel_check(
        fmt::format("familiar_{}", runtime::name_of(half)), source_for(half), "", "every name",
        [half](const CheckKernel& kernel) { return check_names(kernel, half); }));
  }
  return checks;
}

}  // namespace wavecast::verify
