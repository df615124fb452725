// softmax and log_softmax.
#ifndef WAVECAST_OPS_SOFTMAX_H
#define WAVECAST_OPS_SOFTMAX_H

#include "wavecast/math/decay.h"
#include "wavecast/math/log.h"
#include "wavecast/rows/row.h"

namespace wavecast::rowwise {

struct Softmax {
  template <class Sink, class Row>
  static WAVECAST_FN void run(Row& row) {
    const auto x = row.template read<kX>();
    // Never -Inf, so that a tile that is all masked sums to 0.
    const auto peak_of = [&](const auto& tile) WAVECAST_INLINE {
      return greater(-kLargestFloat, as_float(tile.template fold<GreatestFloat>(x)));
    };
    const auto powers_under = [&](float peak) WAVECAST_INLINE {
      return [&x, peak](auto at) WAVECAST_INLINE {
        return each([&](float a) WAVECAST_INLINE { return math::decay(a - peak); }, x(at));
      };
    };
    if constexpr (Row::kIsOneTile && !Row::C::kTakesLog) {
      const auto powers = row.keep(powers_under(peak_of(row.tile())));
      const float share = 1 / row.sum(powers);
      Sink::write(row, [&](auto at) WAVECAST_INLINE { return times(powers(at), share); });
    } else {
      const Totals totals = row.template total<Rescaling>([&](const auto& tile) WAVECAST_INLINE {
        const float peak = peak_of(tile);
        return Totals{bits_of(peak), tile.template fold<AddFloats>(powers_under(peak))};
      });
      const float peak = as_float(totals.first);
      if constexpr (Row::C::kTakesLog) {
        const float log = math::Log::at(as_float(totals.second));
        Sink::write(row, [&](auto at) WAVECAST_INLINE { return plus(plus(x(at), -peak), -log); });
      } else {
        const float share = 1 / as_float(totals.second);
        const auto powers = powers_under(peak);
        Sink::write(row, [&](auto at) WAVECAST_INLINE { return times(powers(at), share); });
      }
    }
  }

 private:
  // Each tile gives its greatest element, and its sum of powers under that.
  struct Rescaling {
    float peak = -kLargestFloat;
    double sum = 0;

    WAVECAST_FN void add(Totals tile) {
      const float higher = greater(peak, as_float(tile.first));
      sum = sum * math::widen(math::decay(peak - higher)) +
            math::widen(as_float(tile.second) * math::decay(as_float(tile.first) - higher));
      peak = higher;
    }
    [[nodiscard]] WAVECAST_FN Totals result() const {
      return {bits_of(peak), bits_of(static_cast<float>(sum))};
    }
  };
};

}  // namespace wavecast::rowwise

#endif
