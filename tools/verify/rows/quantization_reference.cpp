#include "tools/verify/rows/quantization_reference.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/rows/quantization.h"
#include "tools/verify/check.h"
#include "tools/verify/reference.h"

namespace wavecast::verify::rows {
namespace {

using runtime::Spec;
using runtime::rows::get;
using runtime::rows::has;
using runtime::rows::real;
using runtime::rows::ScaleLayout;
using runtime::rows::ScaleRound;
using runtime::rows::Scheme;

constexpr float kLargest = std::numeric_limits<float>::max();

int64_t round_up(int64_t size, int64_t step) { return (size + step - 1) / step * step; }

// Which elements share a scale, and where it is stored.
class ScaleGrid {
 public:
  ScaleGrid(const Spec& spec, Shape shape)
      : shape_(shape.empty() ? Shape{1} : std::move(shape)),
        group_sizes_(shape_.size(), 1),
        scheme_(get<Scheme>(spec, "scheme")),
        layout_(get<ScaleLayout>(spec, "scale_layout")) {
    const int given = get(spec, "axis", -1);
    axis_ = given < 0 ? given + shape_.size() : given;
    constexpr int64_t kAll = int64_t{1} << 60;
    if (scheme_ == Scheme::tensor || scheme_ == Scheme::axis) std::ranges::fill(group_sizes_, kAll);
    const int group = scheme_ == Scheme::mx ? 32 : scheme_ == Scheme::nvfp4 ? 16 : 128;
    group_sizes_[axis_] = scheme_ == Scheme::axis ? 1
                          : scheme_ == Scheme::tensor || scheme_ == Scheme::token
                              ? kAll
                              : get(spec, "group", group);
    if (scheme_ == Scheme::block && axis_ > 0) {
      group_sizes_[axis_ - 1] = get(spec, "block_rows", 128);
    }
    for (size_t i = 0; i < shape_.size(); ++i) {
      grid_.push_back(
          group_sizes_[i] == kAll ? 1 : round_up(shape_[i], group_sizes_[i]) / group_sizes_[i]);
    }
  }

  [[nodiscard]] size_t groups() const { return count_of(grid_); }

  [[nodiscard]] size_t group_of(size_t element) const {
    size_t group = 0;
    size_t stride = 1;
    for (size_t i = shape_.size(); i-- > 0; element /= shape_[i], stride *= grid_[i]) {
      group += element % shape_[i] / group_sizes_[i] * stride;
    }
    return group;
  }

  [[nodiscard]] Shape stored_shape() const {
    if (scheme_ == Scheme::tensor) return {};
    if (scheme_ == Scheme::axis) return {shape_[axis_]};
    const auto rows = static_cast<int64_t>(AxisRows(grid_, -1).count);
    if (layout_ == ScaleLayout::aiter) return {round_up(rows, 256), round_up(grid_.back(), 8)};
    if (layout_ == ScaleLayout::nvidia) return {round_up(rows, 128), round_up(grid_.back(), 4)};
    Shape shape = grid_;
    if (is_transposed()) std::swap(shape.back(), shape[shape.size() - 2]);
    return shape;
  }

  [[nodiscard]] size_t position_of(size_t group) const {
    const size_t columns = grid_.back();
    const size_t row = group / columns;
    const size_t column = group % columns;
    if (is_transposed()) {
      const size_t height = grid_[grid_.size() - 2];
      return (row / height * columns + column) * height + row % height;
    }
    // The tiled layouts write row and column as mixed-radix digits, and interleave the digits.
    const auto number = [](std::initializer_list<std::pair<size_t, size_t>> digits_and_bases) {
      size_t result = 0;
      for (const auto& [digit, base] : digits_and_bases) result = result * base + digit % base;
      return result;
    };
    if (layout_ == ScaleLayout::aiter) {
      return number({{row / 32, SIZE_MAX},
                     {column / 8, (columns + 7) / 8},
                     {column, 4},
                     {row, 16},
                     {column / 4, 2},
                     {row / 16, 2}});
    }
    if (layout_ == ScaleLayout::nvidia) {
      return number({{row / 128, SIZE_MAX},
                     {column / 4, (columns + 3) / 4},
                     {row, 32},
                     {row / 32, 4},
                     {column, 4}});
    }
    return group;
  }

  // The scale or zero point that each element gets, from the input or scalar of that name.
  [[nodiscard]] std::vector<float> per_element(const Problem& problem,
                                               const std::string& name) const {
    std::vector<float> all(count_of(shape_),
                           problem.reals.contains(name) ? problem.reals.at(name) : 0);
    if (!problem.inputs.contains(name)) return all;
    const std::vector<float> stored = problem.inputs.at(name).values();
    for (size_t i = 0; i < all.size(); ++i) all[i] = stored.at(position_of(group_of(i)));
    return all;
  }

 private:
  [[nodiscard]] bool is_transposed() const {
    return layout_ == ScaleLayout::column_major && grid_.size() > 1;
  }

  Shape shape_;
  Shape group_sizes_;  // along each axis
  Shape grid_;         // how many groups lie along each axis
  Scheme scheme_;
  ScaleLayout layout_;
  size_t axis_;
};

// What is measured over the elements that share a scale.
struct GroupRange {
  float amax = 0;
  bool is_finite = true;
  bool is_used = false;

  void add(float x) {
    if (!std::isnan(x)) amax = std::max(amax, std::min(std::fabs(x), kLargest));
    is_finite &= std::isfinite(x);
    is_used = true;
  }
};

// Turns a group's amax into its scale, and an element into its code.
class ReferenceQuantizer {
 public:
  ReferenceQuantizer(const Spec& spec, const Problem& problem, const GroupRange& tensor)
      : spec_(spec),
        scheme_(get<Scheme>(spec, "scheme")),
        to_(get<Dtype>(spec, "to")),
        round_(get<Round>(spec, "round")),
        max_(real(spec, "max", static_cast<float>(largest(to_)))),
        limit_(real(spec, "max", std::numeric_limits<float>::infinity())),
        upper_bound_(problem.number("ub", real(spec, "ub", kLargest))),
        multiplies_(get(
            spec, "reciprocal",
            scheme_ == Scheme::tensor || scheme_ == Scheme::block || has(spec, "reciprocal_amax"))),
        global_(problem.number("global_scale",
                               tensor.amax == 0 || has(spec, "scale")
                                   ? 1
                                   : std::max(tensor.amax / (max_ * 448), 0x1p-120F))) {}

  [[nodiscard]] float global() const { return global_; }

  [[nodiscard]] Dtype scale_format() const {
    return scheme_ == Scheme::mx      ? Dtype::e8m0
           : scheme_ == Scheme::nvfp4 ? Dtype::e4m3fn
                                      : Dtype::f32;
  }

  struct Scale {
    float value;
    float multiplier = 0;  // of the elements, with reciprocal_amax; 0 means 1 / value
  };

  [[nodiscard]] Scale scale(const GroupRange& group) const {
    if (scheme_ == Scheme::mx) return {group.is_finite ? power_of_two(group.amax) : NAN};
    if (scheme_ == Scheme::nvfp4) {
      const float wanted = std::clamp(group.amax / max_ / global_, 0x1p-6F, 448.0F);
      return {static_cast<float>(
          value_of(Dtype::e4m3fn, round_to(Dtype::e4m3fn, wanted, Round::nearest_even, true)))};
    }
    if (scheme_ == Scheme::tensor && group.amax == 0) return {1};
    const float floor = scheme_ == Scheme::group ? 1e-10F : scheme_ == Scheme::block ? 1e-4F : 0;
    const float amax = std::max(std::min(group.amax, upper_bound_), real(spec_, "min_amax", floor));
    const float plain = has(spec_, "reciprocal_max") ? amax * (1 / max_) : amax / max_;
    const float least = real(spec_, "min_scale", scheme_ == Scheme::token ? 1 / (max_ * 512) : 0);
    float value = std::min(std::max({plain, least, 0x1p-126F}), kLargest);
    if (has(spec_, "pow2")) value = std::ldexp(1.0F, std::min(ceil_log2(value), 127));
    return {value, has(spec_, "reciprocal_amax") && value == plain ? max_ / amax : 0};
  }

  [[nodiscard]] uint64_t element(float x, Scale scale, float zero_point, uint32_t random) const {
    float ratio = multiplies_ || scheme_ == Scheme::mx ? x * (1 / scale.value) : x / scale.value;
    if (scale.multiplier != 0) ratio = x * scale.multiplier;
    if (scheme_ == Scheme::nvfp4) ratio = x * (1 / global_ / scale.value);
    if (scheme_ == Scheme::mx && std::isnan(scale.value)) ratio = 0;
    if (!std::isnan(ratio)) ratio = std::clamp(ratio, -limit_, limit_);
    if (runtime::is_float(to_)) return round_to(to_, ratio, round_, true, random);
    const long double whole =
        value_of(Dtype::i64, round_to(Dtype::i64, ratio, round_, true, random));
    return round_to(to_, whole + zero_point, round_, true);
  }

 private:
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
  float max_;
  float limit_;
  float upper_bound_;
  bool multiplies_;
  float global_;
};

AllowedCodes exactly(Dtype dtype, float value) {
  return AllowedCodes::only(round_to(dtype, value, Round::nearest_even, false));
}

ExpectedTensor expect_scales(const Spec& spec, const ScaleGrid& grid,
                             const ReferenceQuantizer& quantizer,
                             const std::vector<GroupRange>& groups,
                             std::vector<ReferenceQuantizer::Scale>& scales) {
  ExpectedTensor stored(grid.stored_shape());
  // The positions that belong to no group are padding, which the kernel zeroes.
  std::ranges::fill(stored.elements, AllowedCodes::only(0));
  const bool has_one_scale = get<Scheme>(spec, "scheme") == Scheme::tensor;
  for (size_t i = 0; i < groups.size(); ++i) {
    scales.push_back(quantizer.scale(groups[i]));
    stored.elements.at(grid.position_of(i)) =
        groups[i].is_used || has_one_scale ? exactly(quantizer.scale_format(), scales.back().value)
                                           : AllowedCodes{};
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
  GroupRange tensor;
  for (size_t row = 0; row < rows.count; ++row) {
    if (!problem.is_valid(row, rows.count)) continue;
    if (rows.length == 0 && !groups.empty()) groups.at(row % groups.size()).is_used = true;
    for (size_t i = row * rows.length; i < (row + 1) * rows.length; ++i) {
      groups[grid.group_of(i)].add(values[i]);
      tensor.add(values[i]);
    }
  }
  const ReferenceQuantizer quantizer(spec, problem, tensor);
  Expectations expected;
  std::vector<ReferenceQuantizer::Scale> computed;
  if (!has(spec, "scale")) {
    expected["scale"] = expect_scales(spec, grid, quantizer, groups, computed);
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
        computed.empty() ? ReferenceQuantizer::Scale{given[i]} : computed[grid.group_of(i)];
    elements.elements[i] = AllowedCodes::only(
        quantizer.element(values[i], scale, zero_points[i], random_bits(kSeed, kOffset + i)));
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
    values[i] = (values[i] - zero_points[i]) * (scales[i] * global);
  }
  return values;
}

}  // namespace wavecast::verify::rows
