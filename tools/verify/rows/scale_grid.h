#pragma once

#include <algorithm>

#include "runtime/rows/quantization.h"
#include "tools/verify/rows/row_reference.h"

namespace wavecast::verify::rows {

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
  using Scheme = runtime::rows::Scheme;
  using ScaleLayout = runtime::rows::ScaleLayout;

  static int64_t round_up(int64_t size, int64_t step) { return (size + step - 1) / step * step; }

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

}  // namespace wavecast::verify::rows
