// What a row op is written against. The same text then keeps a short row in registers, walks a long
// one once for each total, or shares it among teams over several launches.
#ifndef WAVECAST_ROWS_ROW_H
#define WAVECAST_ROWS_ROW_H

#include "wavecast/rows/line.h"

namespace wavecast::rowwise {

// These merge the Totals of a row's tiles, in order.
struct AddTiles {
  double first = -0.0;
  double second = -0.0;

  WAVECAST_FN void add(Totals tile) {
    first += static_cast<double>(as_float(tile.first));
    second += static_cast<double>(as_float(tile.second));
  }
  [[nodiscard]] WAVECAST_FN Totals result() const {
    return {bits_of(static_cast<float>(first)), bits_of(static_cast<float>(second))};
  }
};

struct GreatestOfTiles {
  u32 code = 0;

  WAVECAST_FN void add(Totals tile) { code = greater(code, tile.first); }
  [[nodiscard]] WAVECAST_FN Totals result() const { return {code, 0}; }
};

template <class Fold>
using OverTiles = If<Fold::kNeedsOrder, AddTiles, GreatestOfTiles>;

// One team's part of a row. Config is what runtime/ops/rows/program.cpp writes.
template <class Config, Form F>
class Row {
 public:
  using C = Config;
  using OneTile = Tile<F, C::kPacks>;
  static constexpr Form kForm = F;
  static constexpr bool kIsOneTile = F != Form::general;

  const Args& args;
  const Team team;
  const Index<F> index;
  const Index<F> part;

  WAVECAST_FN Row(const Args& args, Team team, Index<F> item)
      : args(args),
        team(team),
        index(kIsWhole ? item : args.parts.divide(item)),
        part(kIsWhole ? 0 : args.parts.remainder(item, index)),
        first_(u64{part} * static_cast<Index<F>>(args.part_width)),
        end_(lesser(first_ + args.part_width, args.width)) {
    locate<1>(index);
  }

  [[nodiscard]] WAVECAST_FN bool is_valid() const {
    if (index >= args.rows) return false;
    if constexpr (C::kCountBits != 0) {
      const Index<F> expert = args.rows_per_count.divide(index);
      const auto count = load_element<C::kCountBits, Alignment::byte>(
          in_global_memory(args.counts), static_cast<i64>(expert) * args.count_stride);
      return static_cast<i64>(args.rows_per_count.remainder(index, expert)) <
             static_cast<If<C::kCountBits == 64, i64, i32>>(count);
    }
    return true;
  }

  template <Slot S>
  [[nodiscard]] WAVECAST_FN auto open(i64 offset = 0) const {
    return Line<C::kFormats[S], C::kBits[S], C::kPath, F>(args.tensors[S], offset + starts_[S],
                                                          index + 1 == args.rows ? args.width : 0);
  }

  // A view of an input, or nothing if the kernel lacks it. With `Early`, a GPU starts all its loads
  // here, and holds what they give in as few registers as it can.
  template <Slot S, bool Early = true>
  [[nodiscard]] WAVECAST_FN auto read() const {
    if constexpr (C::kBits[S] == 0) {
      return nullptr;
    } else if constexpr (!Early) {
      return open<S>();
    } else if constexpr (C::kBits[S] > 32) {
      return hold(open<S>());
    } else {
      const auto line = open<S>();
      const auto raw =
          hold([line](auto at) WAVECAST_INLINE { return line.fetch(at.column, at.lanes); });
      // Widening again for the last pass is cheaper than keeping what an earlier one widened.
      return [raw](auto at) WAVECAST_INLINE {
        return decltype(line)::widen(at.kWrites && C::kTotals > 0 ? opaque(raw(at)) : raw(at));
      };
    }
  }

  // Both give a view like `view`. It must not be used afterwards, nor may the views that it uses,
  // if they store. `keep` is for one that costs more to call again than to store.
  template <class View>
  [[nodiscard]] WAVECAST_FN auto hold(View view) const {
    if constexpr (kIsOneTile) {
      return tile().hold(view);
    } else {
      return view;
    }
  }

  template <class View>
  [[nodiscard]] WAVECAST_FN auto keep(View view) const {
    if constexpr (kIsOneTile) {
      return tile().keep(view);
    } else {
      return view;
    }
  }

  [[nodiscard]] WAVECAST_FN OneTile tile(u64 first) const {
    return {team, first, static_cast<u32>(lesser<u64>(end_ - first, kTile))};
  }
  [[nodiscard]] WAVECAST_FN OneTile tile() const { return tile(first_); }

  // Merges what `measure` gives for each tile of the row. In a launch before the op's last, the
  // totals that are not known yet are anything.
  template <class Merger, class Measure>
  WAVECAST_FN Totals total(Measure measure) {
    if constexpr (kIsOneTile) {
      return measure(tile());
    } else {
      const u32 step = totals_++;
      const u64 tiles = (args.width + kTile - 1) / kTile;
      Totals* const partials = in_global_memory(args.partials) + (step * args.rows + index) * tiles;
      Merger merger;
      if (is_shared() && step < args.phase) {
        for (u64 i = 0; i < tiles; ++i) merger.add(partials[i]);
      } else if (!is_shared() || step == args.phase) {
        for_each_tile([&](const OneTile& each) WAVECAST_INLINE {
          const Totals totals = measure(each);
          if (is_shared() && team.member == 0) partials[part] = totals;
          merger.add(totals);
        });
      }
      return merger.result();
    }
  }

  template <class Fold, class View>
  WAVECAST_FN u32 fold(const View& view) {
    return total<OverTiles<Fold>>([&](const OneTile& each) WAVECAST_INLINE {
             return Totals{each.template fold<Fold>(view), 0};
           })
        .first;
  }

  template <class View>
  WAVECAST_FN float sum(const View& view) {
    return as_float(fold<AddFloats>(view));
  }

  // The rest are for results, and come after the last total.

  [[nodiscard]] WAVECAST_FN bool leads() const {
    return part == 0 && team.member == 0 && is_last_launch();
  }

  template <class Body>
  WAVECAST_FN void for_each(Body body) const {
    if (!is_last_launch()) return;
    for_each_tile([&](const OneTile& each) WAVECAST_INLINE { each.template visit<true>(body); });
  }

  template <int Size, class View, class Key, class Decide>
  WAVECAST_FN void for_each_group(const View& view, Key key, Decide decide) const {
    if (!is_last_launch()) return;
    for_each_tile([&](const OneTile& each)
                      WAVECAST_INLINE { each.template for_each_group<Size>(view, key, decide); });
  }

  // At the row's first result, if each row has `results`.
  [[nodiscard]] WAVECAST_FN RandomStream random(u64 results) const {
    if constexpr (C::kRound != Round::stochastic) return {};
    return RandomStream::start(args.seed.read(), args.offset.read()).skip(index * results);
  }

 private:
  static constexpr bool kIsWhole = C::kTotals > 0 && kIsFast<F>;

  // These two recurse, since with a loop hipRTC 5.2 keeps the row and the arguments in scratch.
  // `rest` counts along this axis and those outside it.
  template <int Axis>
  WAVECAST_FN void locate(Index<F> rest) {
    if constexpr (Axis < kMaxRowAxes) {
      if (Axis <= args.inner_axes) {
        const Index<F> outer = args.sizes[Axis - 1].divide(rest);
        advance<kX>(Axis, args.sizes[Axis - 1].remainder(rest, outer));
        rest = outer;
      }
      locate<Axis + 1>(rest);
    } else {
      advance<kX>(0, rest);
    }
  }

  template <int S>
  WAVECAST_FN void advance(int axis, Index<F> coordinate) {
    if constexpr (C::kBits[S] != 0) {
      Index<F> steps = coordinate;
      if constexpr (S == kScale || S == kZeroPoint) {
        if (C::kBlocksRows && axis == args.blocked_axis) steps = args.block.divide(coordinate);
      }
      starts_[S] += i64{static_cast<Stride<F>>(steps)} *
                    static_cast<Stride<F>>(args.tensors[S].row_strides[axis]);
    }
    if constexpr (S + 1 < kSlots) advance<S + 1>(axis, coordinate);
  }

  [[nodiscard]] WAVECAST_FN bool is_shared() const {
    return !kIsOneTile && C::kTotals > 0 && args.partials != nullptr;
  }

  [[nodiscard]] WAVECAST_FN bool is_last_launch() const {
    return !is_shared() || args.phase == C::kTotals;
  }

  template <class Body>
  WAVECAST_FN void for_each_tile(Body body) const {
    if constexpr (kIsOneTile || C::kTotals == 0) {
      body(tile());
    } else {
      WAVECAST_ROLLED
      for (u64 first = first_; first < end_; first += kTile) body(tile(first));
    }
  }

  u64 first_;
  u64 end_;
  i64 starts_[kSlots] = {};
  u32 totals_ = 0;
};

// An op is a Source, whose `run<Sink>(row)` gives a view to `Sink::write(row, view)`, and that
// Sink. `Sink::prepare(row)` sees every row, valid or not.
template <class Config, Form F, class Source, class Sink, class Threads>
WAVECAST_FN void run(const Args& args, Threads threads) {
  Team::for_each(threads, args.team_shift, [&](u64 item, Team team) WAVECAST_INLINE {
    Row<Config, F> row(args, team, static_cast<Index<F>>(item));
    Sink::prepare(row);
    if (row.is_valid()) Source::template run<Sink>(row);
  });
}

// The Sink that rounds once.
struct Store {
  template <class Row>
  static WAVECAST_FN void prepare(const Row& /*row*/) {}

  template <class Row, class View>
  static WAVECAST_FN void write(Row& row, const View& view) {
    using C = typename Row::C;
    const auto out = row.template open<kOut>();
    const RandomStream random = row.random(row.args.width);
    row.for_each([&](Place<true> at) WAVECAST_INLINE {
      out.put(at, convert_lanes<Dtype::f32, C::kFormats[kOut], C::kRound, C::kSaturate, C::kPath>(
                      view(at), random.skip(at.column)));
    });
  }
};

}  // namespace wavecast::rowwise

#endif
