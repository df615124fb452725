// The types and conversions of the vendors' fp8 and fp4 headers, and the structs of raw bits.
#include <fmt/format.h>

#include <cmath>

#include "tools/verify/library/checks.h"
#include "tools/verify/library/expressions.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

long double saturated(Dtype dtype, long double value) {
  return rounded_to(dtype, value, Round::nearest_even, true);
}

// CUDA's fp4 has no NaN, and gives its largest number for one.
long double as_small(Dtype dtype, long double value) {
  return dtype == Dtype::e2m1 && std::isnan(value) ? 6 : saturated(dtype, value);
}

// `type` is the name of the struct of one number, with {} where a pair's has x2.
void add_small_types(std::vector<ExpressionCase>& cases, const char* type, Dtype dtype) {
  const int bits = dtype == Dtype::e2m1 ? 4 : 8;
  const auto add = [&](const char* form, Dtype result, auto exact) {
    const auto name = [&](const char* count) { return fmt::format(fmt::runtime(type), count); };
    cases.push_back({fmt::format(fmt::runtime(form), name(""), name("x2"), name("x4"), bits),
                     result, [=](const ThreadOperands& in) { return as_small(dtype, exact(in)); }});
  };
  add("{0}(f).__x", dtype, [](auto in) { return in.f; });
  add("half({0}(x))", Dtype::f16, [](auto in) { return in.x; });
  add("float({0}(nv_bfloat16(f)))", Dtype::f32,
      [](auto in) { return rounded_to(Dtype::bf16, in.f, Round::nearest_even, false); });
  add("{1}(make_float2(f, g)).__x >> {3}", dtype, [](auto in) { return in.g; });
  add("half2({1}(__floats2half2_rn(f, g))).x", Dtype::f16,
      [](auto in) { return rounded_to(Dtype::f16, in.f, Round::nearest_even, false); });
  add("float4({2}(make_float4(1, 2, g, 3))).z", Dtype::f32, [](auto in) { return in.g; });
}

std::vector<ExpressionCase> small_float_cases() {
  using In = const ThreadOperands&;
  std::vector<ExpressionCase> cases{
      {"__nv_cvt_float_to_fp8(f, __NV_NOSAT, __NV_E4M3)", Dtype::e4m3fn,
       [](In in) { return in.f; }},
      {"__nv_cvt_double_to_fp8(x, __NV_NOSAT, __NV_E5M2)", Dtype::e5m2, [](In in) { return in.x; }},
      {"__hip_cvt_float_to_fp8(f, __hip_fp8_e4m3_fnuz::__default_saturation, "
       "__hip_fp8_e4m3_fnuz::__default_interpret)",
       Dtype::e4m3fnuz, [](In in) { return saturated(Dtype::e4m3fnuz, in.f); }},
      {"__nv_cvt_bfloat16raw2_to_fp8x2(__nv_bfloat162_raw{0, uint16_t(a)}, __NV_SATFINITE, "
       "__NV_E4M3) >> 8",
       Dtype::e4m3fn,
       [](In in) { return saturated(Dtype::e4m3fn, value_of(Dtype::bf16, in.a & 0xFFFF)); }},
      {"__nv_cvt_fp8_to_halfraw(a, __NV_E4M3).x", Dtype::f16,
       [](In in) { return value_of(Dtype::e4m3fn, in.a & 0xFF); }},
      {"half2(__hip_cvt_fp8x2_to_halfraw2(a, __HIP_E5M2_FNUZ)).y", Dtype::f16,
       [](In in) { return value_of(Dtype::e5m2fnuz, in.a >> 8 & 0xFF); }},
      {"__nv_cvt_fp4x2_to_halfraw2(a, __NV_E2M1).y", Dtype::f16,
       [](In in) { return value_of(Dtype::e2m1, in.a >> 4 & 0xF); }},
      {"__hip_cvt_float2_to_fp4x2(make_float2(0, f), __HIP_E2M1, hipRoundZero) >> 4", Dtype::e2m1,
       [](In in) {
         return std::isnan(in.f) ? 6 : rounded_to(Dtype::e2m1, in.f, Round::toward_zero, true);
       }},
      {"float(__nv_fp8_e8m0(f))", Dtype::f32,
       [](In in) { return rounded_to(Dtype::e8m0, std::fabs(in.f), Round::up, true); }},
      {"__nv_bfloat16(__nv_cvt_e8m0_to_bf16raw(a))", Dtype::bf16,
       [](In in) { return value_of(Dtype::e8m0, in.a & 0xFF); }},
      {"int(__nv_fp8_e4m3(int(t)))", Dtype::i32,
       [](In in) { return saturated(Dtype::e4m3fn, in.t); }},
      {"__half2float(__half_raw{uint16_t(a)})", Dtype::f32,
       [](In in) { return value_of(Dtype::f16, in.a & 0xFFFF); }},
      {"static_cast<__half_raw>(__hmul_rn(half(t), half(3))).x", Dtype::f16,
       [](In in) { return 3 * in.t; }},
      {"__hgt2_mask(half2{t, t}, half2{40, 90})", Dtype::u32,
       [](In in) { return (in.t > 40 ? 0xFFFF : 0) + (in.t > 90 ? 0xFFFF0000 : 0); }}};
  add_small_types(cases, "__nv_fp8{}_e4m3", Dtype::e4m3fn);
  add_small_types(cases, "__hip_fp8{}_e5m2", Dtype::e5m2);
  add_small_types(cases, "__hip_fp8{}_e4m3_fnuz", Dtype::e4m3fnuz);
  add_small_types(cases, "__nv_fp4{}_e2m1", Dtype::e2m1);
  return cases;
}

}  // namespace

std::vector<Check> small_float_checks() {
  return {expression_check("small_floats", "#include <cuda_fp8.h>\n#include <hip/hip_fp4.h>",
                           "fp8 and fp4 types", small_float_cases(), 4)};
}

}  // namespace wavecast::verify
