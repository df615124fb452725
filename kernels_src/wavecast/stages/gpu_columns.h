// Reduces a tile of columns on a GPU. Adjacent threads take adjacent packs, so that they read whole
// cache lines. The 2^depth_shift threads that have the same pack split its rows, and merge their
// results through shared memory.
#ifndef WAVECAST_STAGES_GPU_COLUMNS_H
#define WAVECAST_STAGES_GPU_COLUMNS_H

#include "wavecast/stages/column_tile.h"
#include "wavecast/threads.h"

namespace wavecast::stages {

constexpr u32 kColumnThreads = kMaxWorkgroupSize;
constexpr u32 kColumnsPerThread = 1;

template <class T>
class ColumnResults {
 public:
  template <class Reduction, class Load>
  WAVECAST_FN void compute(const Geometry& geometry, const ColumnTile& tile, u32 thread,
                           Load load) {
    const u32 packs = kColumnThreads >> geometry.depth_shift;
    const u32 offset = (thread & (packs - 1)) * kLanes;
    const u32 depth_index = (thread << geometry.depth_shift) / kColumnThreads;
    const u32 first = ((depth_index << geometry.slice_shift) + tile.slice) * 8;
    const u32 stride = 8U << (geometry.depth_shift + geometry.slice_shift);
    const u32 bits = index_bits(tile.depth, stride);

    Lanes partial;
    Lanes pending[kStackDepth];
    WAVECAST_ROLLED
    for (u32 step = 0; step < 1U << bits; ++step) {
      partial = Reduction::template identity<Lanes>();
      if (offset < tile.columns) {
        const u32 depth = first + reverse_bits(step, bits) * stride;
        partial = reduce_eight_rows<Reduction, Lanes>(tile, depth, offset, load);
      }
      WAVECAST_UNROLL
      for (u32 level = 0; level < kStackDepth; ++level) {
        // The stack is indexed only by constants, so that it stays in registers.
        const u32 low_bits = step & ((2U << level) - 1);
        if (low_bits == (2U << level) - 1) partial = Reduction::merge(pending[level], partial);
        if (low_bits == (1U << level) - 1) pending[level] = partial;
      }
    }

    sync_block();
    shared()[thread] = partial;
    sync_block();
    WAVECAST_ROLLED
    for (u32 half = kColumnThreads / 2; half >= packs; half /= 2) {
      if (thread < half) {
        shared()[thread] = partial = Reduction::merge(partial, shared()[thread + half]);
      }
      sync_block();
    }
  }

  WAVECAST_FN T operator[](u32 column) const { return reinterpret_cast<T*>(shared())[column]; }

 private:
  using Lanes = Vector<T, kLanes>;
  // The depth of the stack of partial results (see reverse_bits). The host splits a full tile's
  // 2^11 steps of eight rows among at least 32 threads, which leaves 2^6 steps for each.
  static constexpr u32 kStackDepth = 6;

  static WAVECAST_FN Lanes* shared() {
    WAVECAST_SHARED Lanes lanes[kColumnThreads];
    return lanes;
  }
};

}  // namespace wavecast::stages

#endif
