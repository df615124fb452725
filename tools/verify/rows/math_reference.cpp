#include "tools/verify/rows/math_reference.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/ops/rows/keys.h"
#include "tools/verify/check.h"
#include "tools/verify/reference.h"
#include "tools/verify/rows/quantization_reference.h"

namespace wavecast::verify::rows {
namespace {

using runtime::Spec;
using runtime::rows::get;
using runtime::rows::has;
using runtime::rows::real;
using Row = std::vector<double>;

constexpr double kU = 0x1p-24;
// What a few operations can lose among f32's subnormals.
constexpr double kTiny = 0x1p-140;

// Where a result in f32 may lie.
struct Range {
  double low;
  double high;

  static Range around(double value, double error) {
    return std::isfinite(value) ? Range{value - error, value + error} : Range{value, value};
  }

  // After one more operation in f32, which rounds monotonically.
  template <class Operation>
  [[nodiscard]] Range then(Operation operation) const {
    const double a = operation(low);
    const double b = operation(high);
    return b < a ? Range{b, a} : Range{a, b};
  }
};

double nearest(Dtype dtype, double value) {
  const bool saturate = runtime::format_of(dtype).bits <= 8;
  return static_cast<double>(
      value_of(dtype, round_to(dtype, value, Round::nearest_even, saturate)));
}

double mean_of(const Row& row) {
  return std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
}

class Reference {
 public:
  Reference(const Spec& spec, const Problem& problem)
      : spec_(spec),
        problem_(problem),
        name_(spec.op().name),
        stepwise_(has(spec, "stepwise") ? std::optional(get<Dtype>(spec, "from")) : std::nullopt) {
    for (const auto& [name, array] : problem.inputs) inputs_[name] = array.values();
    if (name_ == "dequantize") inputs_["x"] = dequantized(spec, problem);
  }

  Expectations expect() {
    Shape shape = problem_.inputs.at("x").shape;
    const int axis = name_ == "dequantize" ? -1 : get(spec_, "axis", -1);
    const Lines lines(shape, axis);
    Shape result = shape;
    if (name_ == "reduce" && !shape.empty()) result.at(axis < 0 ? axis + shape.size() : axis) = 1;
    if (name_.ends_with("_mul") && !has(spec_, "y")) result.back() /= 2;
    const Lines results(result, axis);
    if (name_ == "reduce" && !shape.empty() && !has(spec_, "keepdims")) {
      result.erase(result.begin() + (axis < 0 ? axis + std::ssize(shape) : axis));
    }
    Expectations expected{{"x", Expected(result)}};
    if (has(spec_, "residual")) expected["residual"] = Expected(shape);
    const auto to = get<Dtype>(spec_, "to");
    const auto round = get<Round>(spec_, "round");
    const bool saturate = get(spec_, "saturate", runtime::format_of(to).bits <= 8);
    for (size_t line = 0; line < lines.count; ++line) {
      if (!problem_.is_valid(line, lines.count)) continue;
      const std::vector<Range> ranges = compute(lines, line, expected);
      for (size_t i = 0; i < ranges.size(); ++i) {
        const uint32_t random = random_bits(kSeed, kOffset + line * ranges.size() + i);
        const auto code = [&](double end) {
          return round_to(to, static_cast<float>(end), round, saturate, random);
        };
        expected["x"].elements.at(results.at(line, i)) = {code(ranges[i].low), code(ranges[i].high),
                                                          true};
      }
    }
    return expected;
  }

 private:
  [[nodiscard]] Row read(const std::string& name, const Lines& lines, size_t line) const {
    Row row(lines.length);
    const std::vector<float>& all = inputs_.at(name);
    for (size_t i = 0; i < row.size(); ++i) row[i] = all[lines.at(line, i)];
    return row;
  }

  [[nodiscard]] double step(double value) const {
    const auto single = static_cast<float>(value);
    return stepwise_ ? nearest(*stepwise_, single) : single;
  }

  std::vector<Range> compute(const Lines& lines, size_t line, Expectations& expected) const {
    Row x = read("x", lines, line);
    if (name_ == "reduce") return {reduce(x)};
    if (name_.ends_with("softmax")) return softmax(x);
    if (name_.ends_with("_mul")) return gated(x, has(spec_, "y") ? read("y", lines, line) : Row{});
    if (name_ == "dequantize") {
      std::vector<Range> ranges;
      for (const double value : x) ranges.push_back({value, value});
      return ranges;
    }
    if (has(spec_, "residual")) {
      const Row residual = read("residual", lines, line);
      const auto format = get<Dtype>(spec_, "residual");
      for (size_t i = 0; i < x.size(); ++i) {
        const float sum = static_cast<float>(x[i]) + static_cast<float>(residual[i]);
        expected["residual"].elements.at(lines.at(line, i)) =
            Allowed::only(round_to(format, nearest(format, sum), Round::nearest_even, false));
        x[i] = step(sum);
      }
    }
    return norm(x);
  }

  [[nodiscard]] Range reduce(const Row& x) const {
    const std::string_view function =
        spec_.op().keys[runtime::rows::index_of(spec_, "fn")].choices[get<size_t>(spec_, "fn")];
    if (function == "sum" || function == "mean") {
      long double sum = 0;
      double size = 0;
      for (const double value : x) {
        sum += value;
        size += std::fabs(value);
      }
      const double count = function == "mean" ? static_cast<double>(x.size()) : 1;
      return Range::around(static_cast<double>(sum) / count, 18 * kU * size / count + kTiny);
    }
    const double sign = function.starts_with("min") ? -1 : 1;
    double best = !x.empty() ? NAN : function.starts_with("abs") ? 0 : -INFINITY;
    for (const double value : x) {
      const double own = function.starts_with("abs") ? std::fabs(value) : sign * value;
      if (std::isnan(own) && function.ends_with("_nan")) return {own, own};
      if (std::isnan(best) || own > best || (own == best && !std::signbit(own))) best = own;
    }
    return {sign * best, sign * best};
  }

  [[nodiscard]] std::vector<Range> softmax(const Row& x) const {
    const double peak = x.empty() ? 0 : std::ranges::max(x);
    double sum = 0;
    for (const double value : x) sum += std::exp(value - peak);
    const double units = 48 + static_cast<double>(x.size()) / 4096;
    std::vector<Range> ranges;
    for (const double value : x) {
      const double log = value - peak - std::log(sum);
      const double error =
          std::isinf(log) ? 0 : (units + peak - value) * kU * std::exp(log) + kTiny;
      ranges.push_back(name_ == "softmax" ? Range::around(std::exp(log), error)
                                          : Range::around(log, (units - 3 * log) * kU));
    }
    return ranges;
  }

  [[nodiscard]] Range activate(double gate) const {
    if (std::isinf(gate)) return {gate > 0 ? gate : -0.0, gate > 0 ? gate : -0.0};
    double z = gate * real(spec_, "alpha", 1);
    double units = 7 + std::fabs(z);
    if (has(spec_, "approximate")) {
      z = 2 * std::sqrt(2 / std::numbers::pi) * (gate + 0.044715 * gate * gate * gate);
      units = 7 + 5 * std::fabs(z);
    }
    double value = gate / (1 + std::exp(-z));
    if (name_ == "gelu_mul" && !has(spec_, "approximate") && !has(spec_, "alpha")) {
      value = gate * std::erfc(-gate / std::numbers::sqrt2) / 2;
      units = 32;
    }
    return Range::around(value, std::fabs(value) * units * kU + kTiny);
  }

  [[nodiscard]] std::vector<Range> gated(const Row& x, const Row& y) const {
    const size_t count = has(spec_, "y") ? x.size() : x.size() / 2;
    const bool pairs = has(spec_, "interleaved");
    const double limit = real(spec_, "limit", INFINITY);
    const float offset = real(spec_, "up_offset", -0.0F);
    std::vector<Range> ranges;
    for (size_t i = 0; i < count; ++i) {
      const double gate = x[pairs ? 2 * i : i];
      const double up = !y.empty() ? y[i] : x[pairs ? 2 * i + 1 : count + i];
      const float factor = static_cast<float>(std::clamp(up, -limit, limit)) + offset;
      const Range opened = activate(std::min(gate, limit));
      // Whether a gate underflows to 0 decides between Inf and NaN, and either will do.
      const bool is_open = std::isinf(factor) && opened.low <= 0 && opened.high >= 0;
      ranges.push_back(is_open ? Range{-INFINITY, NAN}
                               : opened.then([&](double a) { return step(step(a) * factor); }));
    }
    return ranges;
  }

  [[nodiscard]] std::vector<Range> norm(Row x) const {
    const bool centres = name_ == "layernorm";
    const double mean = centres ? mean_of(x) : 0;
    Row squares;
    for (double& value : x) {
      value -= mean;
      squares.push_back(value * value);
    }
    const double r = 1 / std::sqrt(mean_of(squares) + problem_.number("eps", real(spec_, "eps")));
    const float offset = real(spec_, "weight_offset", -0.0F);
    const std::vector<float> none;
    const std::vector<float>& weight = inputs_.contains("weight") ? inputs_.at("weight") : none;
    const std::vector<float>& bias = inputs_.contains("bias") ? inputs_.at("bias") : none;
    std::vector<Range> ranges;
    for (size_t i = 0; i < x.size(); ++i) {
      const double z = x[i] * r;
      const double error = centres ? 20 * kU * (std::fabs(z) + 1) : 13 * kU * std::fabs(z);
      ranges.push_back(Range::around(z, error + kTiny).then([&](double a) {
        const double scaled = weight.empty() ? step(a) : step(step(a) * (weight[i] + offset));
        return bias.empty() ? scaled : static_cast<float>(scaled) + bias[i];
      }));
    }
    return ranges;
  }

  const Spec& spec_;
  const Problem& problem_;
  std::string_view name_;
  std::optional<Dtype> stepwise_;
  std::map<std::string, std::vector<float>> inputs_;
};

}  // namespace

Expectations expect_rounded(const Spec& spec, const Problem& problem) {
  return Reference(spec, problem).expect();
}

}  // namespace wavecast::verify::rows
