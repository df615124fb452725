// A tile of columns on the CPU. One thread walks down all of the block's packs together.
#ifndef WAVECAST_STAGES_CPU_COLUMNS_H
#define WAVECAST_STAGES_CPU_COLUMNS_H

#include "wavecast/stages/column_tile.h"

namespace wavecast::stages {

constexpr u32 kColumnThreads = 1;
constexpr u32 kColumnsPerThread = kCpuColumns;

template <class T>
class ColumnResults {
 public:
  template <class Reduction, class Load>
  WAVECAST_FN void compute(const Geometry& /*geometry*/, const ColumnTile& tile, u32 /*thread*/,
                           Load load) {
    bits_ = index_bits(tile.depth, 8);
    for (u32 turn = 0; turn < 1U << bits_; ++turn) {
      const u32 depth = reverse_bits(turn, bits_) * 8;
      for (u32 pack = 0; pack * kLanes < tile.columns; ++pack) {
        auto own = reduce_eight_rows<Reduction, Lanes>(tile, depth, pack * kLanes, load);
        u32 level = 0;
        for (; (turn >> level) % 2 != 0; ++level) {
          own = Reduction::merge(pending_[level][pack], own);
        }
        pending_[level][pack] = own;
      }
    }
  }

  WAVECAST_FN T operator[](u32 column) const {
    return reinterpret_cast<const T*>(pending_[bits_])[column];
  }

 private:
  using Lanes = Vector<T, kLanes>;

  u32 bits_ = 0;
  Lanes pending_[12][kCpuColumns / kLanes];
};

}  // namespace wavecast::stages

#endif
