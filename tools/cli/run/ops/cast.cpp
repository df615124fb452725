// `run cast` reports what the cast did to each tensor's numbers.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/text.h"
#include "runtime/ops/cast.h"
#include "tools/cli/json_output.h"
#include "tools/cli/run/hooks.h"
#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::cli {
namespace {

namespace cast = runtime::cast;

struct CastStatistics {
  uint64_t elements = 0;
  uint64_t saturated = 0;   // out of range, and clamped to the largest or lowest value
  uint64_t overflowed = 0;  // finite, but became Inf or NaN, or wrapped around
  uint64_t zeroed = 0;      // not zero, but became zero
  // Over the elements that are finite before and after.
  long double max_error = 0;
  long double squared_error = 0;
  long double squared_input = 0;

  CastStatistics& operator+=(const CastStatistics& other) {
    elements += other.elements;
    saturated += other.saturated;
    overflowed += other.overflowed;
    zeroed += other.zeroed;
    max_error = std::max(max_error, other.max_error);
    squared_error += other.squared_error;
    squared_input += other.squared_input;
    return *this;
  }
};

// One line of the report.
struct CastRow {
  std::string name;
  runtime::Spec spec;
  CastStatistics statistics;
};

// Decodes faster than verify::value_of: through a table, or as the host's own float types.
class ValueReader {
 public:
  ValueReader(Dtype dtype, int bits) : dtype_(dtype), bits_(bits) {
    while (bits <= 16 && table_.size() < (size_t{1} << bits)) {
      table_.push_back(static_cast<float>(verify::value_of(dtype, table_.size())));
    }
  }

  template <class Real>
  [[nodiscard]] Real at(std::string_view bytes, uint64_t index) const {
    const uint64_t code = verify::read_code(bytes, bits_, index);
    if (bits_ <= 16) return table_[code];
    if (!runtime::is_float(dtype_)) return static_cast<Real>(verify::value_of(dtype_, code));
    return bits_ == 32 ? std::bit_cast<float>(static_cast<uint32_t>(code))
                       : std::bit_cast<double>(code);
  }

 private:
  Dtype dtype_;
  int bits_;
  std::vector<float> table_;
};

template <class Real>
CastStatistics measure(Dtype to, const ValueReader& before, std::string_view input,
                       const ValueReader& after, std::string_view output, uint64_t count) {
  // No value is out of range for a bool.
  const bool is_bool = to == Dtype::boolean;
  const auto highest = static_cast<Real>(is_bool ? INFINITY : verify::largest(to));
  const auto lowest = static_cast<Real>(is_bool ? -INFINITY : verify::lowest(to));
  CastStatistics found{.elements = count};
  Real max_error = 0;
  Real squared_error = 0;
  Real squared_input = 0;
  for (uint64_t i = 0; i < count; ++i) {
    const auto x = before.at<Real>(input, i);
    const auto y = after.at<Real>(output, i);
    found.zeroed += static_cast<int>(x != 0) & static_cast<int>(y == 0);
    if ((x > highest && y == highest) || (x < lowest && y == lowest)) {
      ++found.saturated;
    } else if (std::isfinite(x) && (x > highest || x < lowest || !std::isfinite(y))) {
      ++found.overflowed;
    }
    if (!std::isfinite(x) || !std::isfinite(y)) continue;
    max_error = std::max(max_error, std::fabs(y - x));
    squared_error += (y - x) * (y - x);
    squared_input += x * x;
  }
  found.max_error = max_error;
  found.squared_error = squared_error;
  found.squared_input = squared_input;
  return found;
}

double relative_error(const CastStatistics& statistics) {
  return statistics.squared_input == 0
             ? 0
             : static_cast<double>(std::sqrt(statistics.squared_error / statistics.squared_input));
}

Json to_json(const CastStatistics& statistics) {
  return {{"elements", statistics.elements},
          {"max_error", static_cast<double>(statistics.max_error)},
          {"relative_error", relative_error(statistics)},
          {"saturated", statistics.saturated},
          {"overflowed", statistics.overflowed},
          {"zeroed", statistics.zeroed}};
}

void print_table(const std::vector<CastRow>& rows, const CastStatistics& total, size_t copied) {
  size_t width = 6;
  for (const CastRow& row : rows) width = std::clamp<size_t>(row.name.size(), width, 60);
  const auto print = [&](std::string_view name, std::string_view formats, const CastStatistics& s) {
    fmt::print("{:<{}}  {:<16} {:>10} {:>10.3g} {:>10.3g} {:>10} {:>10} {:>11}\n", name, width,
               formats, s.elements, static_cast<double>(s.max_error), relative_error(s),
               s.saturated, s.overflowed, s.zeroed);
  };
  fmt::print("{:<{}}  {:<16} {:>10} {:>10} {:>10} {:>10} {:>10} {:>11}\n", "tensor", width, "cast",
             "elements", "max error", "rel. error", "saturated", "overflowed", "became zero");
  for (const CastRow& row : rows) {
    print(printable(row.name),
          fmt::format("{} > {}", runtime::name_of(row.spec.get<Dtype>(cast::kFrom)),
                      runtime::name_of(row.spec.get<Dtype>(cast::kTo))),
          row.statistics);
  }
  if (rows.size() > 1) print("total", "", total);
  print_copied(copied);
}

void print_cast_report(const std::vector<CastRow>& rows, size_t copied, bool as_json) {
  CastStatistics total;
  for (const CastRow& row : rows) total += row.statistics;
  if (!as_json) {
    print_table(rows, total, copied);
    return;
  }
  Json tensors = Json::array();
  for (const CastRow& row : rows) {
    tensors.push_back({{"name", row.name}, {"spec", row.spec.text()}});
    tensors.back().update(to_json(row.statistics));
  }
  print_json({{"tensors", tensors}, {"total", to_json(total)}, {"copied", copied}});
}

class CastReport : public RunReport {
 public:
  void observe(const RunStep& step, const Chunk& chunk, std::string_view result) override {
    const checkpoint::StoredTensor& input = step.inputs[0];
    const checkpoint::StoredTensor& output = step.outputs[0];
    // A double holds any value of up to 32 bits, and its square.
    const bool is_wide = std::max(input.bits, output.bits) > 32;
    statistics_[&step] +=
        (is_wide ? measure<long double> : measure<double>)(output.dtype.value_or(Dtype{}),
                                                           reader_for(input), chunk.inputs[0].bytes,
                                                           reader_for(output), result, chunk.count);
  }

  void print(const std::vector<RunStep>& steps, bool as_json) const override {
    std::vector<CastRow> rows;
    for (const RunStep& step : steps) {
      if (!step.spec) continue;
      const auto found = statistics_.find(&step);  // An empty tensor has no chunk.
      rows.push_back({step.outputs[0].name, *step.spec,
                      found != statistics_.end() ? found->second : CastStatistics{}});
    }
    print_cast_report(rows, steps.size() - rows.size(), as_json);
  }

 private:
  const ValueReader& reader_for(const checkpoint::StoredTensor& tensor) {
    const Dtype dtype = tensor.dtype.value_or(Dtype{});
    return readers_.try_emplace({dtype, tensor.bits}, dtype, tensor.bits).first->second;
  }

  std::map<std::pair<Dtype, int>, ValueReader> readers_;
  std::map<const RunStep*, CastStatistics> statistics_;
};

std::unique_ptr<RunReport> make_cast_report() { return std::make_unique<CastReport>(); }

}  // namespace

extern "C" constinit const RunHooks cast_run_hooks{.make_report = make_cast_report};

}  // namespace wavecast::cli
