// A tile on a GPU. Its team is a block, a warp or part of one, and takes the packs in turn.
#ifndef WAVECAST_ROWS_GPU_TILE_H
#define WAVECAST_ROWS_GPU_TILE_H

#include "wavecast/memory.h"
#include "wavecast/rows/lanes.h"
#include "wavecast/shuffle.h"

namespace wavecast::rowwise {

using target::kMovesUnalignedPacks;

WAVECAST_FN u32* team_memory() {
  WAVECAST_SHARED u32 codes[kLargestTeam];
  return codes;
}

// Folds `size` neighbouring lanes in halves, or all of a warp's if that is fewer.
template <class Fold, u32 Step = kWarpSize / 2>
WAVECAST_FN u32 fold_lanes(u32 code, u32 size, Site site = Site::here()) {
  if (Step < size) {
    const Group group = group_of(lesser<u32>(size, kWarpSize), site);
    code = Fold::merge(code, target::read_partner<Step>(code, group));
  }
  if constexpr (Step > 1) code = fold_lanes<Fold, Step / 2>(code, size, site);
  return code;
}

// The first `count` elements at `address`, and the opposite.
template <int Bits, Alignment A>
WAVECAST_FN Pack<Bits, kLanes> load_first(const u8* address, int count) {
  return gather<Bits, kLanes, A>(address, count, [](int i) WAVECAST_INLINE { return i; });
}

template <Alignment A, int Bits>
WAVECAST_FN void store_first(const Pack<Bits, kLanes>& pack, u8* address, int count) {
  scatter<A>(pack, address, 0, 1, count);
}

// The address has the pack's alignment, unless kMovesUnalignedPacks.
template <int Bits>
WAVECAST_FN Pack<Bits, kLanes> load_whole(const u8* address) {
  if constexpr (kMovesUnalignedPacks) {
    Pack<Bits, kLanes> pack{};
    target::copy(pack.words, address, pack.kBytes);
    return pack;
  } else {
    return Pack<Bits, kLanes>::load(address);
  }
}

template <int Bits>
WAVECAST_FN void store_whole(const Pack<Bits, kLanes>& pack, u8* address) {
  if constexpr (kMovesUnalignedPacks) {
    target::copy(address, pack.words, pack.kBytes);
  } else {
    pack.store(address);
  }
}

struct Team {
  u32 member;
  u32 size;

  // A team of more than a warp has its block to itself.
  template <class Body>
  static WAVECAST_FN void for_each(GridTeam grid, u32 shift, Body body) {
    const u32 size = 1U << shift;
    const u32 number =
        size > kWarpSize ? grid.block : (grid.block * kBlockSize + grid.thread) >> shift;
    const u64 item = grid.range.first + number;
    if (item < grid.range.end) body(item, Team{grid.thread & (size - 1), size});
  }

  // Folds the members' codes in halves. All get the result.
  template <class Fold>
  [[nodiscard]] WAVECAST_FN u32 fold(u32 code) const {
    if (size > kWarpSize) {
      constexpr u32 kWarps = kLargestTeam / kWarpSize;
      u32* const codes = team_memory();
      sync_block();
      codes[member] = code;
      sync_block();
      // Every warp does the first steps for itself, which saves a barrier. What it reads beyond the
      // team is not merged.
      u32 parts[kWarps];
      WAVECAST_UNROLL
      for (u32 w = 0; w < kWarps; ++w) parts[w] = codes[w * kWarpSize + member % kWarpSize];
      WAVECAST_UNROLL
      for (u32 w = kWarps - 1; w > 0; --w) {
        const u32 half = 1U << (63 - leading_zeros(w));
        if (half * kWarpSize < size) parts[w - half] = Fold::merge(parts[w - half], parts[w]);
      }
      code = parts[0];
    }
    return fold_lanes<Fold>(code, size);
  }
};

// Each thread takes up to `Packs` packs: 4 at most. Pack i of a tile goes to member i mod size, so
// a thread can do the first steps of a fold in halves alone, whatever the team's size.
template <Form F, int Packs>
struct Tile {
  Team team;
  u64 first;
  u32 length;

  template <bool Writes, class Body>
  WAVECAST_FN void visit(Body body) const {
    for_each_turn([&](int turn, u32 at) WAVECAST_INLINE {
      if (at < length) body(place<Writes>(turn, at));
    });
  }

  // Calls the view now, and gives one that reads registers.
  template <class View>
  [[nodiscard]] WAVECAST_FN auto hold(View view) const {
    Held<decltype(view(Place<true>{}))> held;
    visit<true>([&](Place<true> at) WAVECAST_INLINE { held.packs[at.index] = view(at); });
    return held;
  }

  template <class View>
  [[nodiscard]] WAVECAST_FN auto keep(View view) const {
    return hold(view);
  }

  template <class Fold, class View>
  [[nodiscard]] WAVECAST_FN u32 fold(const View& view) const {
    Alternating<u32> sums{Fold::kIdentity, Fold::kIdentity};
    visit<false>([&](Place<false> at) WAVECAST_INLINE {
      const Floats codes = fill_after(view(at), at.lanes, Fold::kIdentity);
      sums = {sums.other, Fold::merge(sums.next, fold_runs<Fold, kLanes>(codes).get(0))};
    });
    return team.fold<Fold>(Fold::merge(sums.next, sums.other));
  }

  // As fold, where each element of the tile is `count` packs, whose lanes are folded apart: one
  // here. eight(at, pack) gives the fold of the elements at a Place, and use(pack, folds) the
  // result.
  template <class Fold, class Eight, class Use>
  WAVECAST_FN void fold_packs(int /*count*/, Eight eight, Use use) const {
    const Floats nothing = repeat<32, kLanes>(Fold::kIdentity);
    Alternating<Floats> sums{nothing, nothing};
    visit<false>([&](Place<false> at) WAVECAST_INLINE {
      sums = {sums.other, merge_lanes<Fold>(sums.next, eight(at, 0))};
    });
    use(0, each([&](float own) WAVECAST_INLINE { return team.fold<Fold>(bits_of(own)); },
                merge_lanes<Fold>(sums.next, sums.other)));
  }

  // For each group of `Size` elements, `decide` takes the greatest of their `key`s and gives a
  // function, which is called with each Place and its values. Groups shorter than a pack come
  // several at a time. The team has a thread for each pack of a group.
  template <int Size, class View, class Key, class Decide>
  WAVECAST_FN void for_each_group(const View& view, Key key, Decide decide) const {
    constexpr int kRun = Size < kLanes ? Size : kLanes;
    for_each_turn([&](int turn, u32 at) WAVECAST_INLINE {
      if (at / Size * Size >= length) return;
      const Place<true> here = place<true>(turn, at);
      Floats values{};
      if (Size <= kLanes || at < length) values = fill_after(view(here), here.lanes, 0);
      auto keys = fold_runs<GreatestCode, kRun>(each(key, values));
      if constexpr (Size > kLanes) keys = {{fold_lanes<GreatestCode>(keys.get(0), Size / kLanes)}};
      if (Size <= kLanes || at < length) decide(keys)(here, values);
    });
  }

 private:
  static_assert(Packs <= 4);

  // Packs 0 and 2 go to one sum, and 1 and 3 to the other.
  template <class T>
  struct Alternating {
    T next;
    T other;
  };

  template <class Contents>
  struct Held {
    Contents packs[Packs];

    template <bool Writes>
    WAVECAST_FN Contents operator()(Place<Writes> at) const {
      return packs[at.index];
    }
  };

  template <class Body>
  WAVECAST_FN void for_each_turn(Body body) const {
    if constexpr (kIsFast<F>) {
      WAVECAST_UNROLL
      for (int turn = 0; turn < Packs; ++turn) {
        body(turn, (turn * team.size + team.member) * kLanes);
      }
    } else {
      WAVECAST_ROLLED
      for (u32 start = 0; start < length; start += team.size * kLanes) {
        body(0, start + team.member * kLanes);
      }
    }
  }

  template <bool Writes>
  [[nodiscard]] WAVECAST_FN Place<Writes> place(int turn, u32 at) const {
    const u32 lanes = F == Form::aligned ? kLanes : lesser<u32>(length - at, kLanes);
    return {first + at, static_cast<int>(lanes), turn};
  }
};

}  // namespace wavecast::rowwise

#endif
