// The part of a column reduction that cpu_columns.h and gpu_columns.h share.
#ifndef WAVECAST_STAGES_COLUMN_TILE_H
#define WAVECAST_STAGES_COLUMN_TILE_H

#include "wavecast/stages/reductions.h"

namespace wavecast::stages {

// Up to kTile rows of a block of adjacent columns. "Depth" counts rows along the reduced axis.
struct ColumnTile {
  u64 first_column;
  u32 columns;
  u64 first_depth;
  u32 depth;
  u32 slice;  // which interleaved share of the rows this item takes
  bool can_move_packs;
};

// Reduces eight rows of one pack of columns, from row `depth` on, in the documented order of a sum:
// ((0 + 4) + (2 + 6)) + ((1 + 5) + (3 + 7)). `offset` counts from the block's first column. Four
// loads are in flight at once, unless the pack has to be gathered or is too large.
template <class Reduction, class Lanes, class Load>
WAVECAST_FN Lanes reduce_eight_rows(const ColumnTile& tile, u32 depth, u32 offset, Load load) {
  const auto identity = Reduction::template identity<Lanes>();
  const u32 count = lesser(tile.columns - offset, kLanes);
  const auto row = [&](u32 at, bool is_whole) WAVECAST_INLINE {
    const Lanes values = load(tile.first_depth + lesser(at, tile.depth - 1),
                              tile.first_column + offset, count, is_whole);
    return at < tile.depth ? values : identity;
  };
  Lanes eight = identity;
  WAVECAST_ROLLED
  for (u32 at = depth; at < lesser(depth + 2, tile.depth); ++at) {
    Lanes four = identity;
    if (tile.can_move_packs && count == kLanes) {
      four = Reduction::merge(Reduction::merge(row(at, true), row(at + 4, true)),
                              Reduction::merge(row(at + 2, true), row(at + 6, true)));
    } else {
      WAVECAST_ROLLED
      for (u32 pair = at; pair < at + 4; pair += 2) {
        Lanes two = identity;
        WAVECAST_ROLLED
        for (u32 one = pair; one < pair + 8; one += 4) two = Reduction::merge(two, row(one, false));
        four = Reduction::merge(four, two);
      }
    }
    eight = Reduction::merge(eight, four);
  }
  return eight;
}

// A sum's order pairs element i with element i + n / 2 first. Visited in bit-reversed order, those
// two come one after the other, and so do the pairs at each higher level. A stack with one entry
// for each bit of the index then holds all the pending partial sums.
WAVECAST_FN u32 reverse_bits(u32 index, u32 bits) {
  u32 reversed = 0;
  WAVECAST_ROLLED
  for (u32 bit = 0; bit < bits; ++bit) reversed = reversed << 1 | (index >> bit & 1);
  return reversed;
}

// ceil(log2(n)), where n is how many steps of `step` rows cover `depth` rows.
WAVECAST_FN u32 index_bits(u32 depth, u32 step) {
  return depth <= step ? 0 : 64 - leading_zeros((depth - 1) / step);
}

}  // namespace wavecast::stages

#endif
