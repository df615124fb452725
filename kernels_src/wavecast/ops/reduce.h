// reduce: sums and extremes of rows, or down columns.
#ifndef WAVECAST_OPS_REDUCE_H
#define WAVECAST_OPS_REDUCE_H

#include "wavecast/rows/row.h"

namespace wavecast::rowwise {

// A reduction folds the `code` of each element, and `finish`es with the count.
template <bool Mean>
struct Summing {
  using Fold = AddFloats;
  static WAVECAST_FN float code(float x) { return x; }
  static WAVECAST_FN float finish(u32 sum, float count) {
    return Mean ? as_float(sum) / count : count == 0 ? 0 : as_float(sum);
  }
};

enum class Extreme : u8 { min, max, absmax };

// Codes are ordered as their floats are, with -0 under +0. The first and last code are both NaNs.
template <Extreme E, bool KeepsNan>
struct Picking {
  using Fold = GreatestCode;
  static constexpr u32 kSign = 0x80000000;

  static WAVECAST_FN u32 code(float x) {
    const u32 bits = E == Extreme::absmax ? bits_of(x) & ~kSign : bits_of(x) ^ kFlip;
    return math::is_nan(x) ? (KeepsNan ? ~0U : 0) : bits >= kSign ? ~bits : bits | kSign;
  }
  static WAVECAST_FN float finish(u32 code, float count) {
    if (count == 0) return as_float(E == Extreme::absmax ? 0 : GreatestFloat::kIdentity ^ kFlip);
    return as_float((code >= kSign ? code ^ kSign : ~code) ^ kFlip);
  }

 private:
  static constexpr u32 kFlip = E == Extreme::min ? kSign : 0;
};

template <class Reduction>
struct Reduce {
  template <class Sink, class Row>
  static WAVECAST_FN void run(Row& row) {
    if constexpr (Row::kForm == Form::columns) {
      down_columns(row);
    } else {
      along_row(row);
    }
  }

 private:
  using Fold = typename Reduction::Fold;

  template <class Row>
  static WAVECAST_FN void along_row(Row& row) {
    using C = typename Row::C;
    const auto x = row.template read<kX>();
    const u32 total =
        row.template fold<Fold>([&](auto at) WAVECAST_INLINE { return codes(x(at)); });
    if (!row.leads()) return;
    const u32 result = bits_of(Reduction::finish(total, row.args.real_width));
    row.template open<kOut>().set(
        0, convert_code<Dtype::f32, C::kFormats[kOut], C::kRound, C::kSaturate, C::kPath>(
               result, C::kRound == Round::stochastic ? row.random(1)[0] : 0));
  }

  static WAVECAST_FN Floats codes(const Floats& x) {
    return each([](float a) WAVECAST_INLINE { return Reduction::code(a); }, x);
  }

  // Here a part of a row is a few packs of results, and its team's tiles run down the depth.
  template <class Row>
  static WAVECAST_FN void down_columns(const Row& row) {
    using C = typename Row::C;
    const Args& args = row.args;
    const auto width = static_cast<int>(row.tile().length);
    const int packs = kColumnPacks == 1 ? 1 : (width + kLanes - 1) / kLanes;
    const auto place_of = [&](int pack) WAVECAST_INLINE {
      return Place<true>{row.tile().first + static_cast<u32>(pack * kLanes),
                         lesser(width - pack * kLanes, kLanes), 0};
    };
    const auto top = row.template open<kX>();
    // Four loads are in flight at a time: the even elements', and then the odd ones'. Of f64, two
    // are, as four would spill. The sums are the same.
    const auto eight = [&](Place<false> at, int pack) WAVECAST_INLINE {
      const Place<true> own = place_of(pack);
      const Floats nothing = repeat<32, kLanes>(Fold::kIdentity);
      const auto load = [&](int line) WAVECAST_INLINE {
        const auto depth = static_cast<i64>(at.column) + lesser(line, at.lanes - 1);
        return top.moved(depth * args.depth_stride).fetch(own.column, own.lanes);
      };
      const auto pair = [&](int line, const auto& first, const auto& second) WAVECAST_INLINE {
        return merge_lanes<Fold>(line < at.lanes ? codes(top.widen(first)) : nothing,
                                 line + 4 < at.lanes ? codes(top.widen(second)) : nothing);
      };
      Floats merged = nothing;
      WAVECAST_ROLLED
      for (int parity = 0; parity < lesser(at.lanes, 2); ++parity) {
        Floats four = nothing;
        if constexpr (C::kBits[kX] > 32) {
          WAVECAST_ROLLED
          for (int line = parity; line < lesser(at.lanes, 4); line += 2) {
            four = merge_lanes<Fold>(four, pair(line, load(line), load(line + 4)));
          }
        } else {
          const decltype(load(0)) raw[] = {load(parity), load(parity + 2), load(parity + 4),
                                           load(parity + 6)};
          four = merge_lanes<Fold>(pair(parity, raw[0], raw[2]), pair(parity + 2, raw[1], raw[3]));
        }
        merged = merge_lanes<Fold>(merged, four);
      }
      return merged;
    };
    OverTiles<Fold> mergers[kColumnPacks][kLanes];
    WAVECAST_ROLLED
    for (u64 first = 0; first < args.depth; first += kTile) {
      const typename Row::OneTile tile{row.team, first,
                                       static_cast<u32>(lesser<u64>(args.depth - first, kTile))};
      tile.template fold_packs<Fold>(
          packs, eight, [&](int pack, const Floats& totals) WAVECAST_INLINE {
            for_lanes<kLanes>([&](int i)
                                  WAVECAST_INLINE { mergers[pack][i].add({totals.get(i), 0}); });
          });
    }
    if (row.team.member != 0) return;
    for (int pack = 0; pack < packs; ++pack) {
      Floats results{};
      for_lanes<kLanes>([&](int i) WAVECAST_INLINE {
        results.set(i,
                    bits_of(Reduction::finish(mergers[pack][i].result().first, args.real_width)));
      });
      row.template open<kOut>().put(
          place_of(pack),
          convert_lanes<Dtype::f32, C::kFormats[kOut], C::kRound, C::kSaturate, C::kPath>(
              results, row.random(args.width).skip(place_of(pack).column)));
    }
  }
};

}  // namespace wavecast::rowwise

#endif
