#include "tools/verify/library/expressions.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "tools/verify/library/check_kernel.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

constexpr std::string_view kExpressionKernel = R"({}
#ifdef WAVECAST_WITHOUT_ON_DEMAND_NAMES
#error "a second try would check the vendor's functions"
#endif
struct Operands {{ double x, y; float f, g; unsigned a, b, c; }};

template <class Result>
__device__ __forceinline__ void put(unsigned long long*& next, Result result) {{
  *next = wavecast::bit_cast<wavecast::Storage<8 * sizeof(Result)>>(result);
  next += gridDim.x * blockDim.x;
}}

extern "C" __global__ void __launch_bounds__(128) check(Operands* in, unsigned long long* out) {{
  const unsigned t = threadIdx.x;
  Operands& own = in[blockIdx.x * blockDim.x + t];
  const auto [x, y, f, g, a, b, c] = own;
  unsigned* const cell = &own.a;
  out += blockIdx.x * blockDim.x + t;
{}}}
)";

// A quarter of the numbers are special, a quarter have any exponent, and the rest are near 1.
template <class Real>
Real sample_real(std::mt19937_64& random) {
  using Limits = std::numeric_limits<Real>;
  const auto special = std::to_array<Real>({0, 1, 2, 3, 0.5, 2.5, 10, 448, 464, 480, 61440, 88.5,
                                            709.5, Limits::infinity(), Limits::quiet_NaN(),
                                            Limits::max(), Limits::min(), Limits::denorm_min()});
  const Real sign = random() % 3 == 0 ? -1 : 1;
  const uint64_t kind = random() % 4;
  if (kind == 0) return sign * special.at(random() % special.size());
  const int reach = kind == 1 ? Limits::max_exponent - 1 : 7;
  const auto significand = static_cast<Real>(1 + std::ldexp(random() >> 12, -52));
  return sign * std::ldexp(significand, static_cast<int>(random() % (2 * reach)) - reach);
}

std::vector<Operands> sample_operands(size_t count) {
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  const auto word = [&] {
    constexpr auto kEdges = std::to_array<uint32_t>({0, 1, 32, 0x7F807F80, 0x80000000, ~0U});
    return random() % 4 == 0 ? kEdges.at(random() % kEdges.size())
                             : static_cast<uint32_t>(random());
  };
  std::vector<Operands> all(count);
  for (Operands& each : all) {
    each = {sample_real<double>(random),
            sample_real<double>(random),
            sample_real<float>(random),
            sample_real<float>(random),
            word(),
            word(),
            word()};
  }
  return all;
}

bool is_acceptable(const ExpressionCase& each, uint64_t code, long double exact) {
  const uint64_t nearest = round_to(each.dtype, exact, Round::nearest_even, false);
  if (same_result(each.dtype, code, nearest)) return true;
  if (each.ulps == 0 || exact == 0 || !std::isfinite(exact)) return false;
  const bool is_double = each.dtype == Dtype::f64;
  const int exponent = std::max(std::ilogb(exact), is_double ? -1022 : -126);
  return std::fabs(value_of(each.dtype, code) - exact) <=
         std::ldexp(static_cast<long double>(each.ulps), exponent - (is_double ? 52 : 23));
}

Tally run_expressions(const CheckKernel& kernel, const std::vector<ExpressionCase>& cases,
                      size_t blocks) {
  const std::vector<Operands> operands = sample_operands(blocks * kExpressionBlock);
  std::vector<uint64_t> words(operands.size() * sizeof(Operands) / 8);
  std::memcpy(words.data(), operands.data(), words.size() * 8);
  const DeviceCodes inputs(kernel.device, 64, words);
  const DeviceCodes outputs(kernel.device, 64, operands.size() * cases.size());
  kernel.function.launch({blocks, kExpressionBlock}, inputs.data(), outputs.data());
  const std::vector<uint64_t> codes = outputs.read();
  Tally tally;
  for (size_t at = 0; at < codes.size(); ++at) {
    const ExpressionCase& each = cases[at / operands.size()];
    const size_t thread = at % operands.size();
    const size_t t = thread % kExpressionBlock;
    const ThreadOperands in{operands[thread],
                            std::span(operands).subspan(thread - t, kExpressionBlock), t,
                            kernel.warp_size()};
    const long double exact = each.exact(in);
    tally.count(is_acceptable(each, codes[at], exact), [&] {
      return fmt::format(
          "{} is {} and not {}, with t={} x={} y={} f={} g={} a={:#x} b={:#x} c={:#x}",
          each.expression, value_of(each.dtype, codes[at]), exact, t, in.x, in.y, in.f, in.g, in.a,
          in.b, in.c);
    });
  }
  return tally;
}

}  // namespace

Check expression_check(const std::string& name, const std::string& includes, std::string what,
                       std::vector<ExpressionCase> cases, size_t blocks) {
  std::string lines;
  for (const ExpressionCase& each : cases) {
    lines += fmt::format("  put(out, {});\n", each.expression);
  }
  return kernel_check(name, fmt::format(kExpressionKernel, includes, lines), "", std::move(what),
                      [cases = std::move(cases), blocks](const CheckKernel& kernel) {
                        return run_expressions(kernel, cases, blocks);
                      });
}

}  // namespace wavecast::verify
