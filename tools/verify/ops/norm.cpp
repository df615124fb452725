// rmsnorm and layernorm, with the error bounds of docs/numerics.md.
#include <numeric>

#include "tools/verify/op_reference.h"

namespace wavecast::verify::rows {
namespace {

// The values that are normalised: x, plus the residual if there is one.
RowValues norm_input(const Row& row) {
  RowValues x = row.input("x");
  const RowValues residual = row.input("residual");
  const auto format = get<Dtype>(row.spec, "residual");
  for (size_t i = 0; i < residual.size(); ++i) {
    const float sum = static_cast<float>(x[i]) + static_cast<float>(residual[i]);
    row.expect_output("residual", i, format, sum);
    x[i] = row.end_step(sum);
  }
  return x;
}

template <bool SubtractsMean>
Intervals norm_row(const Row& row) {
  RowValues x = norm_input(row);
  const long double mean = SubtractsMean ? std::accumulate(x.begin(), x.end(), 0.0L) / x.size() : 0;
  long double squares = 0;
  for (long double& value : x) {
    value -= mean;
    squares += value * value;
  }
  const long double factor = 1 / std::sqrt(squares / x.size() + row.scalar("eps"));
  const float offset = real(row.spec, "weight_offset", -0.0F);
  const RowValues weight = row.input("weight");
  const RowValues bias = row.input("bias");
  Intervals results;
  for (size_t i = 0; i < x.size(); ++i) {
    const long double z = x[i] * factor;
    const Interval normalised =
        SubtractsMean ? Interval::around(z, 20 * kRoundoff * (std::fabs(z) + 1) + kUnderflow)
                      : Interval::within(13, z);
    results.push_back(normalised.then([&](double value) {
      value = row.end_step(value);
      if (!weight.empty()) value = row.end_step(value * (static_cast<float>(weight[i]) + offset));
      return bias.empty() ? value : static_cast<float>(value) + static_cast<float>(bias[i]);
    }));
  }
  return results;
}

constexpr std::array kRmsnormSpecs{
    "from=f32",
    "from=bf16 residual=true stepwise=true",
    "from=f16 weight=f32 weight_offset=1 valid_rows=i32",
    "from=bf16 residual=true stepwise=true scheme=token to=fp8 unquantized=true",
    "from=f16 weight=f32 weight_offset=1 valid_rows=i32 scheme=mx to=e2m1 scale_layout=aiter",
    "from=bf16 residual=true scheme=token,group to=fp8",
    "from=f16 residual=true scheme=token to=fp8 unquantized=true",
    "from=f32 scheme=tensor scale=f32 to=fp8",
};

constexpr std::array kLayernormSpecs{
    "from=f32",
    // For wide rows, its inputs exceed a thread's registers, so the GPU emitter loads one pack at a
    // time.
    "from=f32 residual=true",
    "from=bf16 residual=f32 weight=none bias=none scheme=group via=f32 to=i8",
};

constexpr std::array kNormReferences{
    OpReference{.op = "rmsnorm", .standard_specs = kRmsnormSpecs, .rows = {.row = norm_row<false>}},
    OpReference{.op = "layernorm",
                .standard_specs = kLayernormSpecs,
                .rows = {.row = norm_row<true>, .emphasis = InputEmphasis::large_mean}},
};

}  // namespace

extern "C" constinit const ReferenceList norm_references = kNormReferences;

}  // namespace wavecast::verify::rows
