// Reductions down adjacent columns. Each column is summed in the same order as a row would be.
//
// An item takes a block of columns. Without a workspace, the item reduces their whole depth. With a
// workspace, the first launch gives each item a slice: one tile, or one of a tile's 2^slice_shift
// interleaved shares, which the order of a sum merges last. The second launch merges the slices.
#ifndef WAVECAST_STAGES_COLUMNS_H
#define WAVECAST_STAGES_COLUMNS_H

#if WAVECAST_WARP_SIZE == 0
#include "wavecast/stages/cpu_columns.h"
#else
#include "wavecast/stages/gpu_columns.h"
#endif

namespace wavecast::stages {

// Merges one column's partial results, which lie `width` apart in `slices`: first each tile's
// shares, and then the tiles in order.
template <class Reduction, class Tiles, class T>
WAVECAST_FN T merge_slices(const T* slices, u64 width, u64 tiles, u32 slice_shift) {
  const u32 count = 1U << slice_shift;
  Tiles merger;
  WAVECAST_ROLLED
  for (u64 tile = 0; tile < tiles; ++tile) {
    T shares[kMaxSlicesPerTile];
    WAVECAST_UNROLL
    for (u32 i = 0; i < kMaxSlicesPerTile; ++i) {
      const T share = slices[(tile * count + lesser(i, count - 1)) * width];
      shares[i] = i < count ? share : Reduction::template identity<T>();
    }
    WAVECAST_UNROLL
    for (u32 i = kMaxSlicesPerTile - 1; i > 0; --i) {
      const u32 half = i >= 4 ? 4 : i >= 2 ? 2 : 1;
      shares[i - half] = Reduction::merge(shares[i - half], shares[i]);
    }
    merger.add({bit_cast<u32>(shares[0]), 0});
  }
  return bit_cast<T>(merger.result().first);
}

// load(depth, at, count, is_whole) gives a pack of values, and finish(column, result) stores one
// result. `can_move_packs` says whether whole packs can be loaded at every depth.
template <class Reduction, class Tiles, class T, class Load, class Finish>
WAVECAST_FN void reduce_columns(const Geometry& geometry, u64 width, u64 row, u64 part, u32 thread,
                                bool can_move_packs, Load load, Finish finish) {
  const u64 slice = geometry.column_blocks.divide(part);
  const u64 first = geometry.column_blocks.remainder(part, slice) * geometry.part_width;
  const auto count = static_cast<u32>(lesser(width - first, geometry.part_width));
  const u64 tiles = greater<u64>((geometry.depth + kTile - 1) / kTile, 1);
  const bool is_sliced = geometry.workspace != nullptr;
  T* const slices = global_pointer(static_cast<T*>(geometry.workspace)) +
                    (row * tiles << geometry.slice_shift) * width + first;
  if (geometry.phase == 1) {
    for (u32 column = thread; column < count; column += kColumnThreads) {
      finish(first + column,
             merge_slices<Reduction, Tiles>(slices + column, width, tiles, geometry.slice_shift));
    }
    return;
  }

  // One merger is enough on a GPU, where a thread has several columns only if there is one tile.
  Tiles mergers[kColumnsPerThread];
  const u64 first_tile = slice >> geometry.slice_shift;
  const u64 end_tile = is_sliced ? first_tile + 1 : tiles;
  WAVECAST_ROLLED
  for (u64 tile = first_tile; tile < end_tile; ++tile) {
    const auto depth = static_cast<u32>(lesser<u64>(geometry.depth - tile * kTile, kTile));
    const auto share = static_cast<u32>(slice - (first_tile << geometry.slice_shift));
    const ColumnTile place{first, count, tile * kTile, depth, share, can_move_packs};
    ColumnResults<T> results;
    results.template compute<Reduction>(geometry, place, thread, load);
    for (u32 column = thread; column < count; column += kColumnThreads) {
      T result = results[column];
      if (is_sliced) {
        slices[slice * width + column] = result;
        continue;
      }
      if (tiles > 1) {
        Tiles& merger = mergers[column % kColumnsPerThread];
        merger.add({bit_cast<u32>(result), 0});
        if (tile + 1 < tiles) continue;
        result = bit_cast<T>(merger.result().first);
      }
      finish(first + column, result);
    }
  }
}

}  // namespace wavecast::stages

#endif
