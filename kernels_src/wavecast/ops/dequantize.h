// dequantize.
#ifndef WAVECAST_OPS_DEQUANTIZE_H
#define WAVECAST_OPS_DEQUANTIZE_H

#include "wavecast/rows/scales.h"

namespace wavecast::rowwise {

struct Dequantize {
  template <class Sink, class Row>
  static WAVECAST_FN void run(Row& row) {
    using C = typename Row::C;
    const auto x = row.template read<kX>();
    const float global = C::kScheme == Scheme::nvfp4 ? value_of(row.args.tensor_scale) : 1;
    const auto scales = read_given_scales(row, [&](const auto& few) WAVECAST_INLINE {
      return stretch(each([&](float scale) WAVECAST_INLINE { return scale * global; }, few));
    });
    const auto zero_points = read_zero_points(row);
    Sink::write(row, [&](auto at) WAVECAST_INLINE {
      if constexpr (C::kHasZeroPoint) {
        const auto minus = [](float a, float b) WAVECAST_INLINE { return a - b; };
        return times(each(minus, x(at), zero_points(at)), scales(at));
      } else {
        return times(x(at), scales(at));
      }
    });
  }
};

}  // namespace wavecast::rowwise

#endif
