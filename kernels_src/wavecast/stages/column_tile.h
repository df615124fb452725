// One tile of a block of columns: what the two forms of stages/columns.h share.
#ifndef WAVECAST_STAGES_COLUMN_TILE_H
#define WAVECAST_STAGES_COLUMN_TILE_H

#include "wavecast/stages/reductions.h"

namespace wavecast::stages {

struct ColumnTile {
  u64 first_column;
  u32 columns;
  u64 first_depth;
  u32 depth;
  u32 slice;
  bool has_packs;
};

// Reduces eight rows of one pack of columns, from `depth` on. `offset` counts from the block's
// first column. Four loads are in flight at once, unless the pack is gathered or too large.
template <class Reduction, class Lanes, class Load>
WAVECAST_FN Lanes reduce_eight_rows(const ColumnTile& tile, u32 depth, u32 offset, Load load) {
  const auto nothing = Reduction::template identity<Lanes>();
  const u32 count = lesser(tile.columns - offset, kLanes);
  const auto row = [&](u32 at, bool is_whole) WAVECAST_INLINE {
    const Lanes values = load(tile.first_depth + lesser(at, tile.depth - 1),
                              tile.first_column + offset, count, is_whole);
    return at < tile.depth ? values : nothing;
  };
  Lanes eight = nothing;
  WAVECAST_ROLLED
  for (u32 at = depth; at < lesser(depth + 2, tile.depth); ++at) {
    Lanes four = nothing;
    if (tile.has_packs && count == kLanes) {
      four = Reduction::merge(Reduction::merge(row(at, true), row(at + 4, true)),
                              Reduction::merge(row(at + 2, true), row(at + 6, true)));
    } else {
      WAVECAST_ROLLED
      for (u32 pair = at; pair < at + 4; pair += 2) {
        Lanes two = nothing;
        WAVECAST_ROLLED
        for (u32 one = pair; one < pair + 8; one += 4) two = Reduction::merge(two, row(one, false));
        four = Reduction::merge(four, two);
      }
    }
    eight = Reduction::merge(eight, four);
  }
  return eight;
}

// Visited in the order of their reversed indices, the numbers that a sum in halves adds are
// neighbours. So a stack with one entry for each bit of the index holds all that is pending.
WAVECAST_FN u32 reverse_bits(u32 index, u32 bits) {
  u32 reversed = 0;
  WAVECAST_ROLLED
  for (u32 bit = 0; bit < bits; ++bit) reversed = reversed << 1 | (index >> bit & 1);
  return reversed;
}

// How many bits the indices of the runs of `run` rows in `depth` rows have.
WAVECAST_FN u32 index_bits(u32 depth, u32 run) {
  return depth <= run ? 0 : 64 - leading_zeros((depth - 1) / run);
}

}  // namespace wavecast::stages

#endif
