#include "tools/cli/convert/error_sums.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <numeric>

#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::cli::convert {
namespace {

// Sums are kept in f32 for this many elements, and then in f64.
constexpr int64_t kBlockElements = 16384;
// The compiler makes vectors of this many sums, each of which takes two elements in a step.
constexpr int64_t kSums = 16;
constexpr int64_t kStepElements = 2 * kSums;

template <class T>
T element_at(const char* bytes, int64_t index) {
  T value{};
  std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
  return value;
}

template <bool IsBf16>
[[gnu::always_inline]] inline ErrorSums sum_steps(const char* source, const char* result,
                                                  int64_t count) {
  std::array<float, kSums> errors{};
  std::array<float, kSums> values{};
  for (int64_t step = 0; step < count / 2; step += kSums) {
    for (int64_t lane = 0; lane < kSums; ++lane) {
      const int64_t pair = step + lane;
      const auto halves = element_at<uint32_t>(source, pair);
      const float even =
          IsBf16 ? std::bit_cast<float>(halves << 16) : element_at<float>(source, 2 * pair);
      const float odd = IsBf16 ? std::bit_cast<float>(halves & 0xFFFF0000)
                               : element_at<float>(source, 2 * pair + 1);
      const float even_error = even - element_at<float>(result, 2 * pair);
      const float odd_error = odd - element_at<float>(result, 2 * pair + 1);
      errors[lane] += even_error * even_error + odd_error * odd_error;
      values[lane] += even * even + odd * odd;
    }
  }
  return {std::reduce(errors.begin(), errors.end()), std::reduce(values.begin(), values.end())};
}

// `source` is bf16 or f32, `result` is f32, and `count` is a multiple of kStepElements.
// One pass here takes a third of the time that `map` and `reduce` would take for the two sums.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
ErrorSums sum_block(const char* source, bool is_bf16, const char* result, int64_t count) {
  return is_bf16 ? sum_steps<true>(source, result, count) : sum_steps<false>(source, result, count);
}

// For the last few elements, and for the rare blocks whose sums are not finite in f32.
ErrorSums sum_one_by_one(const FloatRows& source, const FloatRows& result, int64_t first,
                         int64_t end, bool needs_finite) {
  ErrorSums sums;
  // A NaN spoils its whole group, so an overflow is reported only if there is no NaN.
  double overflowed = 0;
  for (int64_t i = first; i < end; ++i) {
    const auto value_in = [&](const FloatRows& rows) {
      const uint64_t code =
          verify::read_code(rows.tensor.bytes, runtime::format_of(rows.format).bits, i);
      return static_cast<double>(verify::value_of(rows.format, code));
    };
    const double before = value_in(source);
    const double after = value_in(result);
    if (!std::isfinite(before)) {
      if (needs_finite) {
        throw ValueError(fmt::format("holds {}, which cannot be quantised", before));
      }
    } else if (!std::isfinite(after)) {
      overflowed = before;
    } else {
      sums += {(before - after) * (before - after), before * before};
    }
  }
  if (overflowed != 0) {
    throw ValueError(
        fmt::format("holds {:g}, which is beyond the range of the result", overflowed));
  }
  return sums;
}

}  // namespace

ErrorSums measure_error(HostOps& ops, const FloatRows& source, const FloatRows& result,
                        bool needs_finite) {
  const int64_t count = source.tensor.shape[0] * source.tensor.shape[1];
  if (source.tensor.bytes.data() == result.tensor.bytes.data()) return {};
  const bool is_bf16 = source.format == Dtype::bf16;
  const char* const before =
      ops.cast(source, is_bf16 ? Dtype::bf16 : Dtype::f32).tensor.bytes.data();
  const char* const after = ops.cast(result, Dtype::f32).tensor.bytes.data();
  const int64_t in_steps = count - count % kStepElements;
  ErrorSums sums = sum_one_by_one(source, result, in_steps, count, needs_finite);
  for (int64_t first = 0; first < in_steps; first += kBlockElements) {
    const int64_t length = std::min(kBlockElements, in_steps - first);
    const ErrorSums block =
        sum_block(before + first * (is_bf16 ? 2 : 4), is_bf16, after + first * 4, length);
    sums += std::isfinite(block.squared_errors + block.squared_values)
                ? block
                : sum_one_by_one(source, result, first, first + length, needs_finite);
  }
  return sums;
}

}  // namespace wavecast::cli::convert
