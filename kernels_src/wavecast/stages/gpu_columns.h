// A tile of columns on a GPU. Neighbouring threads take neighbouring packs, so that they read whole
// cache lines. The rest of the workgroup, 2^depth_shift threads for each pack, shares the depth.
#ifndef WAVECAST_STAGES_GPU_COLUMNS_H
#define WAVECAST_STAGES_GPU_COLUMNS_H

#include "wavecast/stages/column_tile.h"
#include "wavecast/threads.h"

namespace wavecast::stages {

constexpr u32 kColumnThreads = kLargestWorkgroup;
constexpr u32 kColumnsPerThread = 1;

template <class T>
class ColumnResults {
 public:
  template <class Reduction, class Load>
  WAVECAST_FN void compute(const Geometry& geometry, const ColumnTile& tile, u32 thread,
                           Load load) {
    const u32 packs = kColumnThreads >> geometry.depth_shift;
    const u32 offset = (thread & (packs - 1)) * kLanes;
    const u32 sharer = (thread << geometry.depth_shift) / kColumnThreads;
    const u32 first = ((sharer << geometry.slice_shift) + tile.slice) * 8;
    const u32 stride = 8U << (geometry.depth_shift + geometry.slice_shift);
    const u32 bits = index_bits(tile.depth, stride);

    Lanes own;
    Lanes pending[kMostBits];
    WAVECAST_ROLLED
    for (u32 turn = 0; turn < 1U << bits; ++turn) {
      own = Reduction::template identity<Lanes>();
      if (offset < tile.columns) {
        const u32 depth = first + reverse_bits(turn, bits) * stride;
        own = reduce_eight_rows<Reduction, Lanes>(tile, depth, offset, load);
      }
      WAVECAST_UNROLL
      for (u32 level = 0; level < kMostBits; ++level) {
        const u32 low_bits = turn & ((2U << level) - 1);
        if (low_bits == (2U << level) - 1) own = Reduction::merge(pending[level], own);
        if (low_bits == (1U << level) - 1) pending[level] = own;
      }
    }

    sync_block();
    shared()[thread] = own;
    sync_block();
    WAVECAST_ROLLED
    for (u32 half = kColumnThreads / 2; half >= packs; half /= 2) {
      if (thread < half) shared()[thread] = own = Reduction::merge(own, shared()[thread + half]);
      sync_block();
    }
  }

  WAVECAST_FN T operator[](u32 column) const { return reinterpret_cast<T*>(shared())[column]; }

 private:
  using Lanes = Vector<T, kLanes>;
  // The host gives a whole tile at least 32 threads for each pack.
  static constexpr u32 kMostBits = 6;

  static WAVECAST_FN Lanes* shared() {
    WAVECAST_SHARED Lanes lanes[kColumnThreads];
    return lanes;
  }
};

}  // namespace wavecast::stages

#endif
