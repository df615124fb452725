// rmsnorm and layernorm.
#ifndef WAVECAST_OPS_NORM_H
#define WAVECAST_OPS_NORM_H

#include "wavecast/rows/row.h"

namespace wavecast::rowwise {

struct Norm {
  template <class Sink, class Row>
  static WAVECAST_FN void run(Row& row) {
    using C = typename Row::C;
    const auto x = row.template read<kX>();
    const auto residual = row.template read<kY>();
    // All rows share these two, so they come from a cache if registers are short.
    constexpr bool kHasRoom =
        C::kBits[kX] + C::kBits[kY] + C::kBits[kWeight] + C::kBits[kBias] <= 48;
    const auto weight = row.template read<kWeight, kHasRoom>();
    const auto bias = row.template read<kBias, kHasRoom>();
    const auto h = add_residual(row, x, residual);
    const auto normalised = normalise(row, h);
    Sink::write(row, [&](auto at) WAVECAST_INLINE {
      Floats y = after_step<C>(normalised(at));
      if constexpr (C::kBits[kWeight] != 0 && C::kWeightOffset != 0) {
        y = after_step<C>(times(y, plus(weight(at), C::kWeightOffset)));
      } else if constexpr (C::kBits[kWeight] != 0) {
        y = after_step<C>(times(y, weight(at)));
      }
      if constexpr (C::kBits[kBias] != 0) y = plus(y, bias(at));
      return y;
    });
  }

 private:
  template <class Row, class X, class Residual>
  static WAVECAST_FN auto add_residual(const Row& row, const X& x, const Residual& residual) {
    using C = typename Row::C;
    if constexpr (C::kBits[kY] == 0) {
      return x;
    } else {
      return row.hold([&, out = row.template open<kYOut>()](auto at) WAVECAST_INLINE {
        const Floats sum = plus(x(at), residual(at));
        if constexpr (decltype(at)::kWrites) {
          out.put(at, nearest_codes<C::kFormats[kYOut], C::kPath>(sum));
        }
        return after_step<C>(sum);
      });
    }
  }

  template <class Row, class View>
  static WAVECAST_FN auto normalise(Row& row, const View& h) {
    const float n = row.args.real_width;
    const float eps = value_of(row.args.eps);
    const auto squares = [](const Floats& x) WAVECAST_INLINE { return times(x, x); };
    if constexpr (Row::C::kCentres) {
      // The mean of what the rounded mean leaves makes up for that rounding.
      const float mean = row.sum(h) / n;
      const auto rest = [&h, mean](auto at) WAVECAST_INLINE { return plus(h(at), -mean); };
      const Totals sums = row.template total<AddTiles>([&](const auto& tile) WAVECAST_INLINE {
        return Totals{tile.template fold<AddFloats>(rest),
                      tile.template fold<AddFloats>(
                          [&](auto at) WAVECAST_INLINE { return squares(rest(at)); })};
      });
      const float drift = as_float(sums.first) / n;
      const float variance = greater(0.0F, as_float(sums.second) / n - drift * drift);
      const float r = 1 / math::square_root(variance + eps);
      return [rest, drift, r](auto at) WAVECAST_INLINE { return times(plus(rest(at), -drift), r); };
    } else {
      const float sum = row.sum([&](auto at) WAVECAST_INLINE { return squares(h(at)); });
      const float r = 1 / math::square_root(sum / n + eps);
      return [&h, r](auto at) WAVECAST_INLINE { return times(h(at), r); };
    }
  }
};

}  // namespace wavecast::rowwise

#endif
