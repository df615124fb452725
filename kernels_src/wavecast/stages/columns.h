// Reductions down adjacent columns, each in the order that a row's would have.
//
// An item takes a block of columns. Without a workspace it walks their whole depth. With one, the
// first launch gives each item a slice: one tile, or one of the 2^slice_shift interleaved shares of
// a tile that are merged last. The second launch merges the slices.
#ifndef WAVECAST_STAGES_COLUMNS_H
#define WAVECAST_STAGES_COLUMNS_H

#if WAVECAST_WARP_SIZE == 0
#include "wavecast/stages/cpu_columns.h"
#else
#include "wavecast/stages/gpu_columns.h"
#endif

namespace wavecast::stages {

// `slices` holds a column's partial results, `width` apart.
template <class Reduction, class Tiles, class T>
WAVECAST_FN T merge_slices(const T* slices, u64 width, u64 tiles, u32 slice_shift) {
  const u32 count = 1U << slice_shift;
  Tiles merger;
  WAVECAST_ROLLED
  for (u64 tile = 0; tile < tiles; ++tile) {
    T shares[kMostSlicesOfTile];
    WAVECAST_UNROLL
    for (u32 i = 0; i < kMostSlicesOfTile; ++i) {
      const T share = slices[(tile * count + lesser(i, count - 1)) * width];
      shares[i] = i < count ? share : Reduction::template identity<T>();
    }
    WAVECAST_UNROLL
    for (u32 i = kMostSlicesOfTile - 1; i > 0; --i) {
      const u32 half = i >= 4 ? 4 : i >= 2 ? 2 : 1;
      shares[i - half] = Reduction::merge(shares[i - half], shares[i]);
    }
    merger.add({bit_cast<u32>(shares[0]), 0});
  }
  return bit_cast<T>(merger.result().first);
}

// load(depth, at, count, is_whole) gives a pack of values, and finish(column, result) stores one
// result. `has_packs` says whether whole packs can be loaded at every depth.
template <class Reduction, class Tiles, class T, class Load, class Finish>
WAVECAST_FN void reduce_columns(const Geometry& geometry, u64 width, u64 row, u64 part, u32 thread,
                                bool has_packs, Load load, Finish finish) {
  const u64 slice = geometry.column_blocks.divide(part);
  const u64 first = geometry.column_blocks.remainder(part, slice) * geometry.part_width;
  const auto count = static_cast<u32>(lesser(width - first, geometry.part_width));
  const u64 tiles = greater<u64>((geometry.depth + kTile - 1) / kTile, 1);
  const bool is_sliced = geometry.workspace != nullptr;
  T* const slices = global_pointer(static_cast<T*>(geometry.workspace)) +
                    (row * tiles << geometry.slice_shift) * width + first;
  const bool merges_slices = geometry.phase == 1;

  // A GPU's thread has several columns only if there is one tile.
  Tiles mergers[kColumnsPerThread];
  const u64 first_tile = slice >> geometry.slice_shift;
  const u64 end_tile = is_sliced ? first_tile + 1 : tiles;
  WAVECAST_ROLLED
  for (u64 tile = first_tile; tile < end_tile; ++tile) {
    const auto depth = static_cast<u32>(lesser<u64>(geometry.depth - tile * kTile, kTile));
    const auto share = static_cast<u32>(slice - (first_tile << geometry.slice_shift));
    const ColumnTile place{first, count, tile * kTile, depth, share, has_packs};
    ColumnResults<T> results;
    if (!merges_slices) results.template compute<Reduction>(geometry, place, thread, load);
    for (u32 column = thread; column < count; column += kColumnThreads) {
      T result;
      if (merges_slices) {
        result =
            merge_slices<Reduction, Tiles>(slices + column, width, tiles, geometry.slice_shift);
      } else if (is_sliced) {
        slices[slice * width + column] = results[column];
        continue;
      } else if (tiles == 1) {
        result = results[column];
      } else {
        Tiles& merger = mergers[column % kColumnsPerThread];
        merger.add({bit_cast<u32>(results[column]), 0});
        if (tile + 1 < tiles) continue;
        result = bit_cast<T>(merger.result().first);
      }
      finish(first + column, result);
    }
  }
}

}  // namespace wavecast::stages

#endif
