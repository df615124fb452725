// The vendors' integer, vote and atomic intrinsics, against their definitions in CUDA's manuals.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "tools/verify/library/checks.h"
#include "tools/verify/library/expressions.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

using In = const ThreadOperands&;

int64_t field_of(uint64_t word, int index, int bits, bool is_signed) {
  const int64_t field = static_cast<int64_t>(word >> (index * bits)) & ((int64_t{1} << bits) - 1);
  return is_signed && field >> (bits - 1) != 0 ? field - (int64_t{1} << bits) : field;
}

int64_t as_signed(uint32_t word) { return field_of(word, 0, 32, true); }
uint64_t both_words(In in) { return uint64_t{in.b} << 32 | in.a; }

class IntrinsicCases {
 public:
  static std::vector<ExpressionCase> of_scalars() {
    IntrinsicCases cases;
    cases.add_bits();
    cases.add_products();
    cases.add_rounding();
    return cases.all_;
  }

  static std::vector<ExpressionCase> of_threads() {
    IntrinsicCases cases;
    cases.add_votes();
    cases.add_memory();
    return cases.all_;
  }

 private:
  // The result is compared modulo 2^32.
  void add(const std::string& expression, const std::function<uint64_t(In)>& exact) {
    all_.push_back({fmt::format("unsigned({})", expression), Dtype::u32,
                    [exact](In in) { return static_cast<uint32_t>(exact(in)); }});
  }

  void add_bytewise(const char* name, bool is_signed, int64_t (*each)(int64_t, int64_t)) {
    add(fmt::format("{}(a, b & c)", name), [=](In in) {
      uint64_t word = 0;
      for (int i = 0; i < 4; ++i) {
        const int64_t byte =
            each(field_of(in.a, i, 8, is_signed), field_of(in.b & in.c, i, 8, is_signed));
        word |= (byte & 0xFF) << (8 * i);
      }
      return word;
    });
  }

  void add_bits() {
    add("__brev(a) + (__brevll(b) >> 32)", [](In in) {
      uint64_t sum = 0;
      for (int i = 0; i < 32; ++i) sum += ((in.a >> i & 1) + uint64_t{in.b >> i & 1}) << (31 - i);
      return sum;
    });
    add("__clzll(1ULL * b << 32 | a)", [](In in) { return std::countl_zero(both_words(in)); });
    add("__ffsll(1ULL * b << 32 | a)",
        [](In in) { return (std::countr_zero(both_words(in)) + 1) % 65; });
    add("__byte_perm(a, b, c)", [](In in) {
      uint64_t word = 0;
      for (int i = 0; i < 4; ++i) {
        word |= field_of(both_words(in), static_cast<int>(in.c >> (4 * i) & 7), 8, false)
                << (8 * i);
      }
      return word;
    });
    add("__funnelshift_l(a, b, t)", [](In in) { return both_words(in) >> (32 - in.t % 32); });
    add("__funnelshift_r(a, b, t)", [](In in) { return both_words(in) >> in.t % 32; });
    add("__funnelshift_lc(a, b, t)",
        [](In in) { return in.t > 32 ? in.a : both_words(in) >> (32 - in.t); });
    add("__funnelshift_rc(a, b, t)",
        [](In in) { return in.t > 32 ? in.b : both_words(in) >> in.t; });
    add("__double_as_longlong(-__longlong_as_double(1ULL * b << 30)) >> 32",
        [](In in) { return in.b >> 2 | 0x80000000; });
    // The lambdas' parameters are int64_t.
    add_bytewise("__vadd4", false, [](auto a, auto b) { return a + b; });
    add_bytewise("__vsub4", false, [](auto a, auto b) { return a - b; });
    add_bytewise("__vaddss4", true,
                 [](auto a, auto b) { return std::clamp<int64_t>(a + b, -128, 127); });
    add_bytewise("__vsubss4", true,
                 [](auto a, auto b) { return std::clamp<int64_t>(a - b, -128, 127); });
    add_bytewise("__vcmpeq4", false, [](auto a, auto b) -> int64_t { return a == b ? 0xFF : 0; });
    add_bytewise("__vcmpne4", false, [](auto a, auto b) -> int64_t { return a == b ? 0 : 0xFF; });
  }

  void add_dot(const char* name, int count, int first_byte) {
    for (const bool is_signed : {false, true}) {
      add(fmt::format("{0}({1}(a), {1}(b), {1}(c))", name, is_signed ? "int" : "unsigned"),
          [=](In in) {
            int64_t sum = in.c;
            for (int i = 0; i < count; ++i) {
              sum += field_of(in.a, i, 32 / count, is_signed) *
                     field_of(in.b, first_byte + i, 8, is_signed);
            }
            return sum;
          });
    }
  }

  void add_products() {
    add_dot("__dp4a", 4, 0);
    add_dot("__dp2a_lo", 2, 0);
    add_dot("__dp2a_hi", 2, 2);
    add("__mulhi(a, b)", [](In in) { return as_signed(in.a) * as_signed(in.b) >> 32; });
    add("__umulhi(a, b)", [](In in) { return uint64_t{in.a} * in.b >> 32; });
    add("__mul64hi(1ULL * a << 32, 1ULL * b << 16)",
        [](In in) { return as_signed(in.a) * in.b >> 16; });
    add("__umul64hi(1ULL * a << 32, 1ULL * b << 16)",
        [](In in) { return uint64_t{in.a} * in.b >> 16; });
    add("__mul24(a, b)",
        [](In in) { return field_of(in.a, 0, 24, true) * field_of(in.b, 0, 24, true); });
    add("__umul24(a, b)",
        [](In in) { return field_of(in.a, 0, 24, false) * field_of(in.b, 0, 24, false); });
    add("__sad(a, b, c)", [](In in) { return std::abs(as_signed(in.a) - as_signed(in.b)) + in.c; });
    add("__usad(a, b, c)", [](In in) { return std::abs(int64_t{in.a} - in.b) + in.c; });
  }

  void add_rounding() {
    for (const auto& [suffix, mode] :
         {std::pair{"rz", Round::toward_zero}, {"rd", Round::down}, {"ru", Round::up}}) {
      const auto add_rounded = [&, suffix = suffix, mode = mode](const char* form, Dtype dtype,
                                                                 long double (*exact)(In)) {
        all_.push_back({fmt::format(fmt::runtime(form), suffix), dtype, [=](In in) {
                          return rounded_to(dtype, exact(in), mode, dtype == Dtype::u32);
                        }});
      };
      add_rounded("__fmul_{}(f, g)", Dtype::f32, [](In in) { return 1.0L * in.f * in.g; });
      add_rounded("__fadd_{}(a >> 8, 0.7f)", Dtype::f32,
                  [](In in) { return (in.a >> 8) + 1.0L * 0.7F; });
      add_rounded("__double2float_{}(x)", Dtype::f32, [](In in) -> long double { return in.x; });
      add_rounded("__uint2float_{}(a)", Dtype::f32, [](In in) -> long double { return in.a; });
      add_rounded("__float2uint_{}(f)", Dtype::u32, [](In in) -> long double { return in.f; });
    }
    all_.push_back(
        {"__dmul_rn(__dadd_rn(x, y), x)", Dtype::f64, [](In in) { return (in.x + in.y) * in.x; }});
  }

  // Reduces over the lanes of the thread's 32 whose index has the same parity.
  void add_reduction(const char* operation, const char* type,
                     int64_t (*combine)(int64_t, int64_t)) {
    add(fmt::format(
            "t % 2 ? __reduce_{0}_sync(0xAAAAAAAA, {1}(a)) : __reduce_{0}_sync(0x55555555, {1}(a))",
            operation, type),
        [=, is_signed = *type == 'i'](In in) {
          const size_t first = in.t / 32 * 32 + in.t % 2;
          int64_t total = field_of(in.block[first].a, 0, 32, is_signed);
          for (size_t t = first + 2; t < first + 32; t += 2) {
            total = combine(total, field_of(in.block[t].a, 0, 32, is_signed));
          }
          return total;
        });
  }

  void add_votes() {
    add("__lane_id()", [](In in) { return in.t % in.warp_size; });
    add("__ballot(a & 1) >> (warpSize - 32)", [](In in) {
      const size_t first = (in.t / in.warp_size + 1) * in.warp_size - 32;
      uint64_t votes = 0;
      for (size_t lane = 0; lane < 32; ++lane) votes |= (in.block[first + lane].a & 1) << lane;
      return votes;
    });
    add("__any(t == 70)", [](In in) { return in.t / in.warp_size == 70 / in.warp_size; });
    add("__all(t != 70)", [](In in) { return in.t / in.warp_size != 70 / in.warp_size; });
    add("__activemask() >> __lane_id() & 1", [](In /*in*/) { return 1; });
    add("__match_any_sync(~0U, t / 4 % 4)",
        [](In in) { return 0x000F000F << (in.t % 16 / 4 * 4); });
    for (const char* type : {"int", "unsigned"}) {
      add_reduction("add", type, [](auto a, auto b) { return a + b; });
      add_reduction("min", type, [](auto a, auto b) { return std::min(a, b); });
      add_reduction("max", type, [](auto a, auto b) { return std::max(a, b); });
    }
    add_reduction("and", "unsigned", [](auto a, auto b) { return a & b; });
    add_reduction("or", "unsigned", [](auto a, auto b) { return a | b; });
    add_reduction("xor", "unsigned", [](auto a, auto b) { return a ^ b; });
    add("__syncthreads_count(a & 1)", [](In in) {
      return std::ranges::count_if(in.block,
                                   [](const Operands& other) { return other.a % 2 == 1; });
    });
    add("__syncthreads_or(t == 99)", [](In /*in*/) { return 1; });
    add("__syncthreads_and(t != 99)", [](In /*in*/) { return 0; });
  }

  void add_memory() {
    const auto add_update = [&](const char* call, const std::function<uint64_t(In)>& exact) {
      add(fmt::format("(*cell = a, {}, __ldcs(cell))", call), exact);
    };
    add_update("atomicInc(cell, b)", [](In in) { return in.a >= in.b ? 0 : in.a + 1; });
    add_update("atomicDec(cell, b)",
               [](In in) { return in.a == 0 || in.a > in.b ? in.b : in.a - 1; });
    add_update("atomicAdd_block(cell, b), unsafeAtomicAdd(cell, c)",
               [](In in) { return in.a + in.b + in.c; });
    add_update("atomicMax_block(cell, b)", [](In in) { return std::max(in.a, in.b); });
    add_update("atomicOr_block(cell, b)", [](In in) { return in.a | in.b; });
    add_update("atomicCAS_block(cell, a, b), __threadfence_system()", [](In in) { return in.b; });
    add_update("std::memcpy(cell, &own.c, 4), memset(cell, 0, 1)",
               [](In in) { return in.c & ~0xFFU; });
    add("std::bit_cast<unsigned>(std::array<float, 2>{1, 2}[1])",
        [](In /*in*/) { return 0x40000000; });
  }

  std::vector<ExpressionCase> all_;
};

constexpr const char* kIntrinsicIncludes = R"(#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <cuda_runtime.h>
static_assert(std::has_single_bit(64U) && std::countr_zero(48U) == 4 && std::bit_ceil(33U) == 64);
static_assert(std::is_same_v<std::make_index_sequence<3>, std::index_sequence<0, 1, 2>>);)";

}  // namespace

std::vector<Check> intrinsic_checks() {
  return {expression_check("scalar_intrinsics", kIntrinsicIncludes, "integers, bits and rounding",
                           IntrinsicCases::of_scalars(), 2),
          expression_check("thread_intrinsics", kIntrinsicIncludes, "votes, barriers and atomics",
                           IntrinsicCases::of_threads(), 2)};
}

}  // namespace wavecast::verify
