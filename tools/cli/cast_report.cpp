#include "tools/cli/cast_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "jit/text.h"
#include "runtime/ops/cast.h"
#include "tools/verify/codes.h"
#include "tools/verify/reference.h"

namespace wavecast::cli {
namespace {

namespace cast = runtime::cast;
using Json = nlohmann::ordered_json;

// Reads values faster than the reference does: from a table, or as the host's own types.
class ValueReader {
 public:
  ValueReader(Dtype dtype, int bits) : dtype_(dtype), bits_(bits) {
    if (bits > 16) return;
    static std::map<std::pair<Dtype, int>, std::vector<float>> tables;
    std::vector<float>& table = tables[{dtype, bits}];
    while (table.size() < (size_t{1} << bits)) {
      table.push_back(static_cast<float>(verify::value_of(dtype, table.size())));
    }
    table_ = table.data();
  }

  template <class Real>
  [[nodiscard]] Real at(std::string_view bytes, uint64_t index) const {
    const uint64_t code = verify::read_code(bytes, bits_, index);
    if (table_ != nullptr) return table_[code];
    if (!runtime::is_float(dtype_)) return static_cast<Real>(verify::value_of(dtype_, code));
    return bits_ == 32 ? std::bit_cast<float>(static_cast<uint32_t>(code))
                       : std::bit_cast<double>(code);
  }

 private:
  Dtype dtype_;
  int bits_;
  const float* table_ = nullptr;
};

template <class Real>
CastStatistics measure(const runtime::Spec& spec, std::string_view input, std::string_view output,
                       uint64_t count) {
  const auto to = spec.get<Dtype>(cast::kTo);
  const ValueReader before(spec.get<Dtype>(cast::kFrom), cast::input_bits(spec));
  const ValueReader after(to, cast::output_bits(spec));
  // A bool has no range to leave.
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

}  // namespace

void print_copied(size_t copied) {
  if (copied > 0) {
    fmt::print("{} other tensor{} copied unchanged\n", copied, copied == 1 ? "" : "s");
  }
}

void CastStatistics::add(const runtime::Spec& spec, std::string_view input, std::string_view output,
                         uint64_t count) {
  // A double holds any narrower number, and its square.
  const bool is_wide = std::max(cast::input_bits(spec), cast::output_bits(spec)) > 32;
  *this += (is_wide ? measure<long double> : measure<double>)(spec, input, output, count);
}

CastStatistics& CastStatistics::operator+=(const CastStatistics& other) {
  elements += other.elements;
  saturated += other.saturated;
  overflowed += other.overflowed;
  zeroed += other.zeroed;
  max_error = std::max(max_error, other.max_error);
  squared_error += other.squared_error;
  squared_input += other.squared_input;
  return *this;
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
  fmt::print("{}\n",
             Json{{"tensors", tensors}, {"total", to_json(total)}, {"copied", copied}}.dump(2));
}

}  // namespace wavecast::cli
