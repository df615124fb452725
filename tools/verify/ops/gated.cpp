// silu_mul and gelu_mul, with the error bounds of docs/numerics.md.
#include <algorithm>
#include <numbers>

#include "tools/verify/op_reference.h"

namespace wavecast::verify::rows {
namespace {

Interval activation(const Spec& spec, double gate, bool is_gelu) {
  if (std::isinf(gate)) return Interval::exactly(gate > 0 ? gate : -0.0);
  if (has(spec, "approximate")) {
    const double z = 2 * std::sqrt(2 / std::numbers::pi) * (gate + 0.044715 * gate * gate * gate);
    return Interval::within(7 + 5 * std::fabs(z), gate / (1 + std::exp(-z)));
  }
  if (is_gelu && !has(spec, "alpha")) {
    return Interval::within(32, gate * std::erfc(-gate / std::numbers::sqrt2) / 2);
  }
  const double z = gate * real(spec, "alpha", 1);
  return Interval::within(7 + std::fabs(z), gate / (1 + std::exp(-z)));
}

template <bool IsGelu>
Intervals gated_row(const Row& row) {
  const RowValues x = row.input("x");
  const RowValues y = row.input("y");
  const size_t count = has(row.spec, "y") ? x.size() : x.size() / 2;
  const bool is_interleaved = has(row.spec, "interleaved");
  const double limit = real(row.spec, "limit", INFINITY);
  const float offset = real(row.spec, "up_offset", -0.0F);
  Intervals results;
  for (size_t i = 0; i < count; ++i) {
    const auto gate = static_cast<double>(x[is_interleaved ? 2 * i : i]);
    const auto up =
        static_cast<double>(!y.empty() ? y[i] : x[is_interleaved ? 2 * i + 1 : count + i]);
    const float factor = static_cast<float>(std::clamp(up, -limit, limit)) + offset;
    const Interval activated = activation(row.spec, std::min(gate, limit), IsGelu);
    // Inf times an activation that may underflow to 0 is Inf or NaN, and both are allowed.
    const bool is_undecided = std::isinf(factor) && activated.low <= 0 && activated.high >= 0;
    results.push_back(is_undecided ? Interval{-INFINITY, NAN} : activated.then([&](double value) {
      return row.end_step(row.end_step(value) * factor);
    }));
  }
  return results;
}

constexpr std::array kSiluMulSpecs{
    "from=f32",
    "from=bf16 stepwise=true valid_rows=i32 scheme=group to=fp8 unquantized=true",
    "from=bf16 interleaved=true alpha=1.702 limit=7 up_offset=1 scheme=token to=fp8",
};

constexpr std::array kGeluMulSpecs{
    "from=f32 y=true",
    "from=bf16",
    "from=f16 approximate=tanh via=f32 scheme=nvfp4 global_scale=f32",
};

constexpr std::array kGatedReferences{
    OpReference{
        .op = "silu_mul", .standard_specs = kSiluMulSpecs, .rows = {.row = gated_row<false>}},
    OpReference{
        .op = "gelu_mul", .standard_specs = kGeluMulSpecs, .rows = {.row = gated_row<true>}},
};

}  // namespace

extern "C" constinit const ReferenceList gated_references = kGatedReferences;

}  // namespace wavecast::verify::rows
