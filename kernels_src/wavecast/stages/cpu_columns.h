// Reduces a tile of columns on the CPU. One thread goes down all of the block's packs together.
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
    for (u32 step = 0; step < 1U << bits_; ++step) {
      const u32 depth = reverse_bits(step, bits_) * 8;
      for (u32 pack = 0; pack * kLanes < tile.columns; ++pack) {
        auto partial = reduce_eight_rows<Reduction, Lanes>(tile, depth, pack * kLanes, load);
        u32 level = 0;
        for (; (step >> level) % 2 != 0; ++level) {
          partial = Reduction::merge(pending_[level][pack], partial);
        }
        pending_[level][pack] = partial;
      }
    }
  }

  WAVECAST_FN T operator[](u32 column) const {
    return reinterpret_cast<const T*>(pending_[bits_])[column];
  }

 private:
  using Lanes = Vector<T, kLanes>;

  u32 bits_ = 0;
  // The stack of partial results (see reverse_bits). A tile has 2^11 steps of eight rows.
  Lanes pending_[12][kCpuColumns / kLanes];
};

}  // namespace wavecast::stages

#endif
