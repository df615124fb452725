// Where the scales and zero points of a row lie. C::kGroup columns share one, or all do if it is 0.
#ifndef WAVECAST_ROWS_SCALES_H
#define WAVECAST_ROWS_SCALES_H

#include "wavecast/rows/row.h"

namespace wavecast::rowwise {

// In the tiled layouts, an offset is the sum of a part for the row and a part for the column.
template <ScaleLayout L>
WAVECAST_FN u64 tiled_row(u64 row, u64 columns) {
  if constexpr (L == ScaleLayout::aiter) {
    return row / 32 * 32 * columns + row % 16 * 4 + row % 32 / 16;
  } else if constexpr (L == ScaleLayout::nvidia) {
    return row / 128 * 128 * columns + row % 32 * 16 + row % 128 / 32 * 4;
  } else {
    return 0;
  }
}

template <ScaleLayout L>
WAVECAST_FN u64 tiled_column(u64 column) {
  if constexpr (L == ScaleLayout::aiter) {
    return column / 8 * 256 + column % 4 * 64 + column % 8 / 4 * 2;
  } else if constexpr (L == ScaleLayout::nvidia) {
    return column / 4 * 512 + column % 4;
  } else {
    return column;
  }
}

template <Slot S, class Row>
WAVECAST_FN auto open_scales(const Row& row) {
  return row.template open<S>(
      static_cast<i64>(tiled_row<Row::C::kScaleLayout>(row.index, row.args.scale_columns)));
}

// The place in that line of the scale of x's `column`.
template <class C>
WAVECAST_FN u64 scale_column(u64 column) {
  if constexpr (C::kGroup == 0) {
    return 0;
  } else {
    return tiled_column<C::kScaleLayout>(column / C::kGroup);
  }
}

WAVECAST_FN Pack<32, 1> alone(float value) { return repeat<32, 1>(bits_of(value)); }

template <class T>
WAVECAST_FN auto same_everywhere(T value) {
  return [value](auto /*at*/) WAVECAST_INLINE { return value; };
}

// A view of the scales or zero points that exist already. It gives what `transform` makes of the
// few that a pack's lanes share equally.
template <Slot S, class Row, class Transform>
WAVECAST_FN auto read_scales(const Row& row, Transform transform) {
  using C = typename Row::C;
  constexpr int kStep = power_in(C::kGroup, kLanes);
  const auto line = open_scales<S>(row);
  const auto fetch = [=](auto at) WAVECAST_INLINE {
    Pack<32, kLanes / kStep> few{};
    WAVECAST_UNROLL
    for (int i = 0; i < kLanes / kStep; ++i) {
      const int lane = i == 0 ? 0 : lesser(i * kStep, at.lanes - 1);
      few.set(i, bits_of(line.get(scale_column<C>(at.column + lane))));
    }
    return few;
  };
  if constexpr (C::kHasAxis) {
    return [=, each_element = row.args.scales_per_element != 0](auto at)
               WAVECAST_INLINE { return transform(each_element ? line(at) : stretch(fetch(at))); };
  } else if constexpr (C::kGroup == 0) {
    return same_everywhere(transform(alone(line.get(0))));
  } else if constexpr (kStep == kLanes) {
    return [transform, held = row.hold(fetch)](auto at)
               WAVECAST_INLINE { return transform(held(at)); };
  } else {
    return [=](auto at) WAVECAST_INLINE { return transform(fetch(at)); };
  }
}

// The same, for scales that may be one launch argument.
template <class Row, class Transform>
WAVECAST_FN auto read_given_scales(const Row& row, Transform transform) {
  if constexpr (Row::C::kBits[kScale] == 0) {
    return same_everywhere(transform(alone(value_of(row.args.tensor_scale))));
  } else {
    return read_scales<kScale>(row, transform);
  }
}

template <class Row>
WAVECAST_FN auto read_zero_points(const Row& row) {
  if constexpr (!Row::C::kHasZeroPoint) {
    return nullptr;
  } else if constexpr (Row::C::kBits[kZeroPoint] == 0) {
    return same_everywhere(stretch(alone(value_of(row.args.zero_point))));
  } else {
    return read_scales<kZeroPoint>(row,
                                   [](const auto& few) WAVECAST_INLINE { return stretch(few); });
  }
}

// Zeroes this row's share of a tiled layout's padding. The row may itself be padding.
template <class Row>
WAVECAST_FN void pad_scales(const Row& row) {
  using C = typename Row::C;
  const Args& args = row.args;
  if (row.part != 0) return;
  const auto line = open_scales<kScale>(row);
  const u64 used = row.index < args.rows ? (args.width + C::kGroup - 1) / C::kGroup : 0;
  WAVECAST_ROLLED
  for (u64 column = used + row.team.member; column < args.scale_columns; column += row.team.size) {
    line.set(tiled_column<C::kScaleLayout>(column), 0);
  }
}

}  // namespace wavecast::rowwise

#endif
