// softmax and log_softmax, with the error bounds of docs/numerics.md.
#include <algorithm>

#include "tools/verify/op_reference.h"

namespace wavecast::verify::rows {
namespace {

// In double, whose exp is precise enough and several times faster than long double's.
template <bool IsLog>
Intervals softmax_row(const Row& row) {
  const RowValues values = row.input("x");
  const std::vector<double> x(values.begin(), values.end());
  const double peak = x.empty() ? 0 : std::ranges::max(x);
  double sum = 0;
  for (const double value : x) sum += std::exp(value - peak);
  const double roundoffs = 48 + static_cast<double>(x.size()) / 4096;
  Intervals results;
  for (const double value : x) {
    const double log = value - peak - std::log(sum);
    if (IsLog) {
      results.push_back(Interval::around(log, (roundoffs - 3 * log) * kRoundoff));
    } else {
      results.push_back(std::isinf(log)
                            ? Interval::exactly(0)
                            : Interval::within(roundoffs + peak - value, std::exp(log)));
    }
  }
  return results;
}

constexpr std::array kSoftmaxSpecs{
    "from=f32",
    "from=bf16 valid_rows=i32 round=sr",
};

constexpr std::array kLogSoftmaxSpecs{
    "from=f32",
    "from=f16 axis=0",
};

constexpr std::array kSoftmaxReferences{
    OpReference{.op = "softmax",
                .standard_specs = kSoftmaxSpecs,
                .rows = {.row = softmax_row<false>, .emphasis = InputEmphasis::masked_logits}},
    OpReference{.op = "log_softmax",
                .standard_specs = kLogSoftmaxSpecs,
                .rows = {.row = softmax_row<true>, .emphasis = InputEmphasis::masked_logits}},
};

}  // namespace

extern "C" constinit const ReferenceList softmax_references = kSoftmaxReferences;

}  // namespace wavecast::verify::rows
