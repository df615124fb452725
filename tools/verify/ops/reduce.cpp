// reduce, with the error bounds of docs/numerics.md.
#include "tools/verify/op_reference.h"

namespace wavecast::verify::rows {
namespace {

Interval sum_over(const RowValues& x, long double divisor) {
  long double sum = 0;
  long double magnitudes = 0;
  for (const long double value : x) {
    sum += value;
    magnitudes += std::fabs(value);
  }
  return Interval::around(sum / divisor, 18 * kRoundoff * magnitudes / divisor + kUnderflow);
}

// A minimum is the negated maximum of the negated values. +0 counts as greater than -0.
double extreme_of(const RowValues& x, std::string_view function) {
  const double sign = function.starts_with("min") ? -1 : 1;
  const bool takes_magnitudes = function.starts_with("abs");
  double best = !x.empty() ? NAN : takes_magnitudes ? 0 : -INFINITY;
  for (const long double value : x) {
    const auto key = static_cast<double>(takes_magnitudes ? std::fabs(value) : sign * value);
    if (std::isnan(key) && function.ends_with("_nan")) return key;
    if (std::isnan(best) || key > best || (key == best && !std::signbit(key))) best = key;
  }
  return sign * best;
}

Intervals reduce_row(const Row& row) {
  const runtime::Key& key = row.spec.op().keys[runtime::rows::index_of(row.spec, "fn")];
  const std::string_view function = key.choices[get<size_t>(row.spec, "fn")];
  const RowValues x = row.input("x");
  if (function == "sum") return {sum_over(x, 1)};
  if (function == "mean") return {sum_over(x, x.size())};
  return {Interval::exactly(extreme_of(x, function))};
}

constexpr std::array kReduceSpecs{
    "from=f32 fn=sum axis=0,-1",
    "from=bf16 fn=mean to=f32 valid_rows=i32",
    "from=bf16 fn=min,absmax_nan axis=0 keepdims=true",
    "from=f32 fn=max,absmax",
};

constexpr std::array kReduceReferences{
    OpReference{.op = "reduce", .standard_specs = kReduceSpecs, .rows = {.row = reduce_row}},
};

}  // namespace

extern "C" constinit const ReferenceList reduce_references = kReduceReferences;

}  // namespace wavecast::verify::rows
