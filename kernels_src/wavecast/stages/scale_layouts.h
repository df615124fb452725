// The swizzled scale layouts, scale_layout=aiter and nvidia. A scale's offset is row() + column().
#ifndef WAVECAST_STAGES_SCALE_LAYOUTS_H
#define WAVECAST_STAGES_SCALE_LAYOUTS_H

#include "wavecast/stages/row.h"

namespace wavecast::stages {

struct AiterTiles {
  static WAVECAST_FN u64 row(u64 row, u64 columns) {
    return row / 32 * 32 * columns + row % 16 * 4 + row % 32 / 16;
  }
  static WAVECAST_FN u64 column(u64 column) {
    return column / 8 * 256 + column % 4 * 64 + column % 8 / 4 * 2;
  }
};

struct NvidiaTiles {
  static WAVECAST_FN u64 row(u64 row, u64 columns) {
    return row / 128 * 128 * columns + row % 32 * 16 + row % 128 / 32 * 4;
  }
  static WAVECAST_FN u64 column(u64 column) { return column / 4 * 512 + column % 4; }
};

// Zeroes a row's padding from column `first` on. A thread takes every `step`th column.
template <class Tiles>
WAVECAST_FN void pad_scales(Row scales, u64 row, u64 first, u64 columns, u32 step) {
  WAVECAST_ROLLED
  for (u64 column = first; column < columns; column += step) {
    scales.data[Tiles::row(row, columns) + Tiles::column(column)] = 0;
  }
}

}  // namespace wavecast::stages

#endif
