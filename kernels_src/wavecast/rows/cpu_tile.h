// A tile on the CPU, where a team is one thread. gpu_tile.h says what each function does.
#ifndef WAVECAST_ROWS_CPU_TILE_H
#define WAVECAST_ROWS_CPU_TILE_H

#include "wavecast/memory.h"
#include "wavecast/rows/lanes.h"

namespace wavecast::rowwise {

constexpr bool kMovesUnalignedPacks = true;

// Two copies of one fixed size, which may overlap, cover any count from that size to twice it.
template <int Size>
WAVECAST_FN void copy_short(u8* to, const u8* from, int count) {
  if (Size == 1 || count >= Size) {
    __builtin_memcpy(to, from, Size);
    __builtin_memcpy(to + count - Size, from + count - Size, Size);
  } else if constexpr (Size > 1) {
    copy_short<Size / 2>(to, from, count);
  }
}

template <int Bits, Alignment A>
WAVECAST_FN Pack<Bits, kLanes> load_first(const u8* address, int count) {
  if constexpr (Bits >= 8) {
    Pack<Bits, kLanes> pack{};
    copy_short<sizeof(pack) / 2>(reinterpret_cast<u8*>(&pack), address, count * Bits / 8);
    return pack;
  } else {
    return gather<Bits, kLanes, A>(address, count, [](int i) WAVECAST_INLINE { return i; });
  }
}

template <Alignment A, int Bits>
WAVECAST_FN void store_first(Pack<Bits, kLanes> pack, u8* address, int count) {
  if constexpr (Bits >= 8) {
    copy_short<sizeof(pack) / 2>(address, reinterpret_cast<const u8*>(&pack), count * Bits / 8);
  } else {
    scatter<A>(pack, address, 0, 1, count);
  }
}

template <int Bits>
WAVECAST_FN Pack<Bits, kLanes> load_whole(const u8* address) {
  return Pack<Bits, kLanes>::load(address);
}

template <int Bits>
WAVECAST_FN void store_whole(const Pack<Bits, kLanes>& pack, u8* address) {
  pack.store(address);
}

// The sums of a pack's runs of eight, in lanes 0, 4, 2 and 6. That order takes the fewest shuffles
// across the halves of a 256-bit register.
using FourSums = Vector<float, 8>;

WAVECAST_FN FourSums sum_eights(const Floats& x) {
  const auto fours = [&](int first) WAVECAST_INLINE {
    const auto a = bit_cast<FourSums>(x.slice<8>(first));
    const auto b = bit_cast<FourSums>(x.slice<8>(first + 8));
    return __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11) +
           __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
  };
  const FourSums low = fours(0);
  const FourSums high = fours(16);
  const FourSums twos = __builtin_shufflevector(low, high, 0, 1, 8, 9, 4, 5, 12, 13) +
                        __builtin_shufflevector(low, high, 2, 3, 10, 11, 6, 7, 14, 15);
  return twos + __builtin_shufflevector(twos, twos, 1, 0, 3, 2, 5, 4, 7, 6);
}

struct Team {
  static constexpr u32 member = 0;  // NOLINT(readability-identifier-naming)
  static constexpr u32 size = 1;    // NOLINT(readability-identifier-naming)

  template <class Body>
  static WAVECAST_FN void for_each(SerialTeam thread, u32 /*shift*/, Body body) {
    thread.for_each([&](u64 item) WAVECAST_INLINE { body(item, Team{}); });
  }
};

template <Form F, int Packs>
struct Tile {
  Team team;
  u64 first;
  u32 length;

  template <bool Writes, class Body>
  WAVECAST_FN void visit(Body body) const {
    WAVECAST_ROLLED
    for (u32 at = 0; at < length; at += kLanes) body(place<Writes>(at));
  }

  // What is cheap is worked out again, from the cache.
  template <class View>
  [[nodiscard]] WAVECAST_FN View hold(View view) const {
    return view;
  }

  // Once in a kernel at most: it takes 64 KiB of stack.
  template <class View>
  [[nodiscard]] WAVECAST_FN auto keep(View view) const {
    return Kept(*this, view);
  }

  template <class Fold, class View>
  [[nodiscard]] WAVECAST_FN u32 fold(const View& view) const {
    const auto codes = [&](Place<false> at) WAVECAST_INLINE {
      return fill_after(view(at), at.lanes, Fold::kIdentity);
    };
    if constexpr (Fold::kNeedsOrder) {
      FourSums sums[kTile / kLanes];
      sums[0] = -FourSums{};
      visit<false>([&](Place<false> at)
                       WAVECAST_INLINE { sums[at.index] = sum_eights(codes(at)); });
      for (u32 count = (length + kLanes - 1) / kLanes; count > 1;) {
        const u32 half = 1U << (63 - leading_zeros(count - 1));
        WAVECAST_ROLLED
        for (u32 i = half; i < count; ++i) sums[i - half] += sums[i];
        count = half;
      }
      return bits_of((sums[0][0] + sums[0][2]) + (sums[0][4] + sums[0][6]));
    } else {
      Floats merged = repeat<32, kLanes>(Fold::kIdentity);
      visit<false>([&](Place<false> at)
                       WAVECAST_INLINE { merged = merge_lanes<Fold>(codes(at), merged); });
      return fold_runs<Fold, kLanes>(merged).get(0);
    }
  }

  // Taken in the order of their reversed indices, what a fold in halves merges are neighbours.
  template <class Fold, class Eight, class Use>
  WAVECAST_FN void fold_packs(int count, Eight eight, Use use) const {
    const u32 levels = length <= 8 ? 0 : 64 - leading_zeros((length - 1) / 8);
    Floats pending[12][kColumnPacks];
    for (u32 turn = 0; turn < 1U << levels; ++turn) {
      const u32 at = (__builtin_bitreverse32(turn) >> 1 >> (31 - levels)) * 8;
      for (int pack = 0; pack < count; ++pack) {
        Floats merged = repeat<32, kLanes>(Fold::kIdentity);
        if (at < length) {
          merged = eight(Place<false>{first + at, lesser<int>(length - at, 8), 0}, pack);
        }
        u32 level = 0;
        for (; (turn >> level) % 2 != 0; ++level) {
          merged = merge_lanes<Fold>(pending[level][pack], merged);
        }
        pending[level][pack] = merged;
      }
    }
    for (int pack = 0; pack < count; ++pack) use(pack, pending[levels][pack]);
  }

  template <int Size, class View, class Key, class Decide>
  WAVECAST_FN void for_each_group(const View& view, Key key, Decide decide) const {
    constexpr u32 kStep = Size > kLanes ? Size : kLanes;
    constexpr int kRun = Size < kLanes ? Size : kLanes;
    WAVECAST_ROLLED
    for (u32 start = 0; start < length; start += kStep) {
      const u32 packs = Size > kLanes ? (lesser(length - start, kStep) + kLanes - 1) / kLanes : 1;
      Floats values[kStep / kLanes];
      Floats keys{};
      WAVECAST_ROLLED
      for (u32 i = 0; i < packs; ++i) {
        const Place<true> here = place<true>(start + i * kLanes);
        values[i] = fill_after(view(here), here.lanes, 0);
        keys = merge_lanes<GreatestCode>(keys, each(key, values[i]));
      }
      const auto use = decide(fold_runs<GreatestCode, kRun>(keys));
      WAVECAST_ROLLED
      for (u32 i = 0; i < packs; ++i) use(place<true>(start + i * kLanes), values[i]);
    }
  }

 private:
  struct Kept {
    Floats packs[kTile / kLanes];

    template <class View>
    WAVECAST_FN Kept(const Tile& tile, View view) {
      tile.visit<true>([&](Place<true> at) WAVECAST_INLINE { packs[at.index] = view(at); });
    }
    Kept(const Kept&) = delete;

    template <bool Writes>
    WAVECAST_FN Floats operator()(Place<Writes> at) const {
      return packs[at.index];
    }
  };

  template <bool Writes>
  [[nodiscard]] WAVECAST_FN Place<Writes> place(u32 at) const {
    const u32 lanes = F == Form::aligned ? kLanes : lesser<u32>(length - at, kLanes);
    return {first + at, static_cast<int>(lanes), static_cast<int>(at / kLanes)};
  }
};

}  // namespace wavecast::rowwise

#endif
