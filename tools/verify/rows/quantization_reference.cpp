#include "tools/verify/rows/quantization_reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "runtime/rows/quantization.h"
#include "tools/verify/check.h"
#include "tools/verify/reference.h"
#include "tools/verify/rows/scale_grid.h"

namespace wavecast::verify::rows {
namespace {

using runtime::Spec;
using runtime::rows::get;
using runtime::rows::has;
using runtime::rows::real;
using runtime::rows::ScaleRound;
using runtime::rows::ScaleSearch;
using runtime::rows::Scheme;

constexpr float kLargest = std::numeric_limits<float>::max();

// What is measured over the elements that share a scale.
struct GroupRange {
  float amax = 0;
  float least = 0;  // this and `greatest` include 0
  float greatest = 0;
  bool is_finite = true;
  bool is_used = false;

  void add(float x) {
    least = std::fmin(least, x);
    greatest = std::fmax(greatest, x);
    if (!std::isnan(x)) amax = std::max(amax, std::min(std::fabs(x), kLargest));
    is_finite &= std::isfinite(x);
    is_used = true;
  }
};

// Sums as docs/numerics.md says: each 8 terms, and then those sums, by adding half to half.
float tree_sum(std::vector<float> terms) {
  const auto in_halves = [](std::span<float> list) {
    for (size_t half = list.size() / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) list[i] += list[half + i];
    }
    return list[0];
  };
  terms.resize(std::max<size_t>(std::bit_ceil(terms.size()), 8));
  std::vector<float> eights;
  for (size_t i = 0; i < terms.size(); i += 8) eights.push_back(in_halves({&terms[i], 8}));
  return in_halves(eights);
}

// Turns a group's amax into its scale, and an element into its code.
class ReferenceQuantizer {
 public:
  ReferenceQuantizer(const Spec& spec, const Problem& problem, const GroupRange& tensor)
      : spec_(spec),
        scheme_(get<Scheme>(spec, "scheme")),
        to_(get<Dtype>(spec, "to")),
        round_(get<Round>(spec, "round")),
        search_(get<ScaleSearch>(spec, "search")),
        has_zero_points_(!get(spec, "symmetric", true)),
        lowest_(static_cast<float>(nearest(to_, -kLargest))),
        max_(
            real(spec, "max", static_cast<float>(largest(to_)) - (has_zero_points_ ? lowest_ : 0))),
        limit_(real(spec, "max", std::numeric_limits<float>::infinity())),
        upper_bound_(problem.number("ub", real(spec, "ub", kLargest))),
        multiplies_(get(
            spec, "reciprocal",
            scheme_ == Scheme::tensor || scheme_ == Scheme::block || has(spec, "reciprocal_amax"))),
        global_(problem.number(
            "global_scale",
            tensor.amax == 0 || has(spec, "scale")
                ? 1
                : std::max(tensor.amax / (max_ * (has(spec, "search") ? 256.0F : 448.0F)),
                           0x1p-120F))) {}

  [[nodiscard]] float global() const { return global_; }

  [[nodiscard]] Dtype scale_format() const {
    return scheme_ == Scheme::mx      ? Dtype::e8m0
           : scheme_ == Scheme::nvfp4 ? Dtype::e4m3fn
                                      : Dtype::f32;
  }

  struct Scale {
    float value;
    float multiplier = 0;  // of the elements, with reciprocal_amax; 0 means 1 / value
    float zero_point = 0;
  };

  // `elements` are needed only for a search.
  [[nodiscard]] Scale scale(const GroupRange& group, const std::vector<float>& elements) const {
    const Scale usual = scale_at(group, 0);
    Scale best = usual;
    float least = INFINITY;
    for (const int steps : search_order()) {
      const Scale tried = scale_at(group, steps);
      const float relative = tried.value / usual.value;
      const float cost = squared_error(elements, tried) * (relative * relative);
      if (cost < least) std::tie(best, least) = std::pair(tried, cost);
    }
    return best;
  }

  [[nodiscard]] uint64_t element(float x, Scale scale, uint32_t random) const {
    float ratio = multiplies_ || scheme_ == Scheme::mx ? x * (1 / scale.value) : x / scale.value;
    if (scale.multiplier != 0) ratio = x * scale.multiplier;
    if (scheme_ == Scheme::nvfp4) ratio = x * (1 / global_ / scale.value);
    if (scheme_ == Scheme::mx && std::isnan(scale.value)) ratio = 0;
    if (!std::isnan(ratio)) ratio = std::clamp(ratio, -limit_, limit_);
    if (runtime::is_float(to_)) return round_to(to_, ratio, round_, true, random);
    const long double whole = rounded_to(Dtype::i64, ratio, round_, true, random);
    return round_to(to_, whole + scale.zero_point, round_, true);
  }

 private:
  static long double nearest(Dtype dtype, long double x) {
    return rounded_to(dtype, x, Round::nearest_even, true);
  }

  [[nodiscard]] std::vector<int> search_order() const {
    if (search_ == ScaleSearch::none) return {};
    if (search_ == ScaleSearch::four_over_six) return {0, 1};
    const auto [down, up] = scheme_ == Scheme::mx      ? std::pair(2, 1)
                            : scheme_ == Scheme::nvfp4 ? std::pair(16, 8)
                                                       : std::pair(6, 7);
    std::vector<int> order;
    for (int steps = 0; steps >= -down; --steps) order.push_back(steps);
    for (int steps = 1; steps <= up; ++steps) order.push_back(steps);
    return order;
  }

  [[nodiscard]] float squared_error(std::vector<float> elements, Scale scale) const {
    const float factor = (scheme_ == Scheme::nvfp4 ? 1 / global_ : 1) / scale.value;
    for (float& x : elements) {
      const float ratio = x * factor;
      const long double rounded =
          runtime::is_float(to_)
              ? nearest(to_, ratio)
              : nearest(to_, nearest(Dtype::i64, ratio) + scale.zero_point) - scale.zero_point;
      const float error = ratio - static_cast<float>(rounded);
      x = error * error;
    }
    return tree_sum(std::move(elements));
  }

  [[nodiscard]] Scale scale_at(const GroupRange& group, int steps) const {
    if (scheme_ == Scheme::mx) {
      if (!group.is_finite) return {NAN};
      return {std::clamp(std::ldexp(power_of_two(group.amax), steps), 0x1p-127F, 0x1p127F)};
    }
    if (scheme_ == Scheme::nvfp4) return {nvfp4_scale(group.amax, steps)};
    if (scheme_ == Scheme::tensor && group.amax == 0) return {1};
    const float stretch = 1 + static_cast<float>(steps) / 64;
    if (!has_zero_points_) return ratio_scale(group.amax * stretch);
    Scale scale = ratio_scale((group.greatest - group.least) * stretch);
    scale.zero_point =
        static_cast<float>(nearest(to_, lowest_ - group.least * stretch / scale.value));
    return scale;
  }

  [[nodiscard]] float nvfp4_scale(float amax, int steps) const {
    const bool is_four = search_ == ScaleSearch::four_over_six && steps == 1;
    const float wanted = std::clamp(amax / (is_four ? 4 : max_) / global_, 0x1p-6F, 448.0F);
    const auto code = static_cast<int>(round_to(Dtype::e4m3fn, wanted, Round::nearest_even, true));
    return static_cast<float>(
        value_of(Dtype::e4m3fn, is_four ? code : std::clamp(code + steps, 0x08, 0x7E)));
  }

  [[nodiscard]] Scale ratio_scale(float span) const {
    const float floor = scheme_ == Scheme::group ? 1e-10F : scheme_ == Scheme::block ? 1e-4F : 0;
    const float amax =
        std::max(std::min({span, upper_bound_, kLargest}), real(spec_, "min_amax", floor));
    const float plain = has(spec_, "reciprocal_max") ? amax * (1 / max_) : amax / max_;
    const float least = real(spec_, "min_scale", scheme_ == Scheme::token ? 1 / (max_ * 512) : 0);
    float value = std::min(std::max({plain, least, 0x1p-126F}), kLargest);
    if (has(spec_, "pow2")) value = std::ldexp(1.0F, std::min(ceil_log2(value), 127));
    const auto via = get(spec_, "scale_via", Dtype::f32);
    value = static_cast<float>(rounded_to(via, value, Round::up, true));
    return {value, has(spec_, "reciprocal_amax") && value == plain ? max_ / amax : 0};
  }

  static int ceil_log2(double x) {
    return std::ilogb(x) + (x > std::ldexp(1.0, std::ilogb(x)) ? 1 : 0);
  }

  [[nodiscard]] float power_of_two(float amax) const {
    const auto rule = get<ScaleRound>(spec_, "scale_round");
    const float ratio = amax * (1 / max_);
    if (amax == 0 || (rule == ScaleRound::rceil && ratio == 0)) return 0x1p-127F;
    int exponent =
        (rule == ScaleRound::ceil ? ceil_log2(amax) : std::ilogb(amax)) - std::ilogb(max_);
    if (rule == ScaleRound::rceil) exponent = ceil_log2(ratio);
    if (rule == ScaleRound::even) {
      const Format& format = runtime::format_of(to_);
      const int bits = runtime::is_float(to_) ? format.mantissa_bits : format.bits - 2;
      const double step = std::ldexp(1.0, std::ilogb(amax) - bits);
      exponent = std::ilogb(std::floor(amax / step + 0.5) * step) - std::ilogb(max_);
    }
    return std::ldexp(1.0F, std::clamp(exponent, -127, 127));
  }

  const Spec& spec_;
  Scheme scheme_;
  Dtype to_;
  Round round_;
  ScaleSearch search_;
  bool has_zero_points_;  // that are computed
  float lowest_;
  float max_;
  float limit_;
  float upper_bound_;
  bool multiplies_;
  float global_;
};

AllowedCodes exactly(Dtype dtype, float value) {
  return AllowedCodes::only(round_to(dtype, value, Round::nearest_even, false));
}

// `code_of` gives the code that is stored for a group.
template <class CodeOf>
ExpectedTensor expect_per_group(const Spec& spec, const ScaleGrid& grid,
                                const std::vector<GroupRange>& groups, CodeOf code_of) {
  ExpectedTensor stored(grid.stored_shape());
  // The positions that belong to no group are padding, which the kernel zeroes.
  std::ranges::fill(stored.elements, AllowedCodes::only(0));
  const bool has_one_scale = get<Scheme>(spec, "scheme") == Scheme::tensor;
  for (size_t i = 0; i < groups.size(); ++i) {
    stored.elements.at(grid.position_of(i)) =
        groups[i].is_used || has_one_scale ? code_of(i) : AllowedCodes{};
  }
  return stored;
}

}  // namespace

Shape scale_shape(const Spec& spec, const Shape& shape) {
  return ScaleGrid(spec, shape).stored_shape();
}

Expectations expect_quantized(const Spec& spec, const Problem& problem, const CodeArray& x) {
  const ScaleGrid grid(spec, x.shape);
  const AxisRows rows(x.shape, -1);
  const std::vector<float> values = x.values();
  std::vector<GroupRange> groups(grid.groups());
  std::vector<std::vector<float>> members(groups.size());
  GroupRange tensor;
  for (size_t row = 0; row < rows.count; ++row) {
    if (!problem.is_valid(row, rows.count)) continue;
    if (rows.length == 0 && !groups.empty()) groups.at(row % groups.size()).is_used = true;
    for (size_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      const size_t group = grid.group_of(i);
      groups[group].add(values[i]);
      members[group].push_back(values[i]);
      tensor.add(values[i]);
    }
  }
  const ReferenceQuantizer quantizer(spec, problem, tensor);
  Expectations expected;
  std::vector<ReferenceQuantizer::Scale> computed;
  if (!has(spec, "scale")) {
    for (size_t i = 0; i < groups.size(); ++i) {
      computed.push_back(quantizer.scale(groups[i], members[i]));
    }
    expected["scale"] = expect_per_group(spec, grid, groups, [&](size_t group) {
      return exactly(quantizer.scale_format(), computed[group].value);
    });
  }
  if (!get(spec, "symmetric", true)) {
    const auto to = get<Dtype>(spec, "to");
    const Dtype byte =
        runtime::format_of(to).encoding == Encoding::signed_integer ? Dtype::i8 : Dtype::u8;
    expected["zero_point"] = expect_per_group(spec, grid, groups, [&](size_t group) {
      return exactly(runtime::is_packable(to) ? byte : to, computed[group].zero_point);
    });
  }
  if (get<Scheme>(spec, "scheme") == Scheme::nvfp4 && !has(spec, "global_scale")) {
    (expected["global_scale"] = ExpectedTensor(Shape{})).elements[0] =
        exactly(Dtype::f32, quantizer.global());
  }
  const std::vector<float> given = grid.per_element(problem, "scale");
  const std::vector<float> zero_points = grid.per_element(problem, "zero_point");
  ExpectedTensor& elements = expected["x"] = ExpectedTensor(x.shape);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!problem.is_valid(i / rows.length, rows.count)) continue;
    const ReferenceQuantizer::Scale scale =
        computed.empty()
            ? ReferenceQuantizer::Scale{.value = given[i], .zero_point = zero_points[i]}
            : computed[grid.group_of(i)];
    elements.elements[i] =
        AllowedCodes::only(quantizer.element(values[i], scale, random_bits(kSeed, kOffset + i)));
  }
  return expected;
}

std::vector<float> dequantized(const Spec& spec, const Problem& problem) {
  const CodeArray& x = problem.inputs.at("x");
  const ScaleGrid grid(spec, x.shape);
  const std::vector<float> scales = grid.per_element(problem, "scale");
  const std::vector<float> zero_points = grid.per_element(problem, "zero_point");
  const float global = problem.number("global_scale", 1);
  std::vector<float> values = x.values();
  for (size_t i = 0; i < values.size(); ++i) {
    const float scale = has(spec, "global_divides") ? scales[i] / global : scales[i] * global;
    values[i] = (values[i] - zero_points[i]) * scale;
  }
  return values;
}

}  // namespace wavecast::verify::rows
