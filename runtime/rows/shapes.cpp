#include "runtime/rows/shapes.h"

#include <utility>

#include "base/error.h"
#include "runtime/tensor/layout.h"

namespace wavecast::runtime::rows {
namespace {

size_t axis_in(const Shape& shape, int axis, const TensorView& x) {
  const auto rank = static_cast<int>(shape.rank);
  if (axis < -rank || axis >= rank) {
    reject("axis is {}, but the input has shape {}: choose from {} to {}", axis, x.shape_text(),
           -rank, rank - 1);
  }
  return axis < 0 ? axis + rank : axis;
}

void divide_axis(Shape& shape, size_t axis, int size) {
  shape.sizes.at(axis) = static_cast<int64_t>(divide_up(shape.sizes.at(axis), size));
}

Shape scale_shape(const Quantization& quantization, const Shapes& shapes) {
  Shape shape = shapes.values;
  const size_t last = shape.rank - 1;
  const Granularity granularity = quantization.rules().granularity;
  if (granularity == Granularity::tensor) return {};
  if (granularity == Granularity::axis) return {shape.sizes.at(shapes.scale_axis)};
  if (granularity == Granularity::row) {
    shape.sizes.at(last) = 1;
    return shape;
  }
  divide_axis(shape, shapes.scale_axis, quantization.group);
  if (quantization.is_tiled()) {
    const bool is_aiter = quantization.layout == ScaleLayout::aiter;
    const auto padded = [](uint64_t size, uint64_t step) {
      return static_cast<int64_t>(divide_up(size, step) * step);
    };
    return {padded(shapes.rows, is_aiter ? 256 : 128),
            padded(shape.sizes.at(last), is_aiter ? 8 : 4)};
  }
  if (last == 0) return shape;
  divide_axis(shape, last - 1, quantization.block_rows);
  if (quantization.layout == ScaleLayout::column_major) {
    std::swap(shape.sizes.at(last), shape.sizes.at(last - 1));
  }
  return shape;
}

}  // namespace

ColumnAxes dense_column_axes(const Shapes& shapes, std::span<const Strides> strides) {
  const bool reduces_last = shapes.axis + 1 == shapes.values.rank;
  const size_t end = reduces_last ? shapes.axis : shapes.values.rank;
  ColumnAxes axes{.first = end, .end = end, .width = 1};
  for (; axes.first > (reduces_last ? 0 : shapes.axis + 1); --axes.first) {
    const int64_t size = shapes.values.sizes.at(axes.first - 1);
    const auto continues = [&](const Strides& own) {
      return std::cmp_equal(own.at(axes.first - 1), axes.width);
    };
    if (size != 1 && !std::ranges::all_of(strides, continues)) break;
    axes.width *= size;
  }
  return axes;
}

Shapes::Shapes(const RowPlan& plan, const TensorView& x) {
  values.rank = std::max<size_t>(x.shape().size(), 1);
  values.sizes[0] = 1;
  std::ranges::copy(x.shape(), values.sizes.begin());
  axis = axis_in(values, plan.rows.axis, x);
  const RowResults results = plan.rows.results;
  if (results == RowResults::from_halves || results == RowResults::from_pairs) {
    if (values.sizes.at(axis) % 2 != 0) {
      reject(
          "the input has shape {}, but its last axis holds gates and as many other elements, so "
          "has to be even; for two tensors, add y=",
          x.shape_text());
    }
    values.sizes.at(axis) /= 2;
  }
  width = values.sizes.at(axis);
  for (size_t other = 0; other < values.rank; ++other) {
    if (other == axis) continue;
    // TensorView has bounded the element count, so only an empty x can fail this check.
    if (__builtin_mul_overflow(rows, values.sizes.at(other), &rows) || rows > kMaxReach) {
      reject("the input's shape {} has more rows than any memory", x.shape_text());
    }
  }
  result = values;
  if (results == RowResults::one_per_row) {
    const Strides strides = x.strides_at_rank(values.rank);
    adjacent_columns = strides.at(axis) != 1 ? dense_column_axes(*this, {&strides, 1}).width : 0;
    result.sizes.at(axis) = 1;
    if (!plan.rows.keeps_axis) {
      std::shift_left(result.sizes.begin() + axis, result.sizes.begin() + result.rank--, 1);
    }
  }
  if (x.shape().empty()) result.rank = 0;
  scale_axis = axis;
  if (const std::optional<Quantization>& quantization = plan.quantization) {
    scale_axis = axis_in(values, quantization->axis.value_or(-1), x);
    scales = scale_shape(*quantization, *this);
  }
}

Shape Shapes::of_output(ShapeRule rule) const {
  if (rule == ShapeRule::one) return {};
  return rule == ShapeRule::scales ? scales : result;
}

}  // namespace wavecast::runtime::rows
