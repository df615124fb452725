// silu_mul and gelu_mul.
#ifndef WAVECAST_OPS_GATED_H
#define WAVECAST_OPS_GATED_H

#include "wavecast/math/decay.h"
#include "wavecast/math/erf.h"
#include "wavecast/rows/row.h"

namespace wavecast::rowwise {

// x * sigmoid(z), where z has x's sign. No power exceeds 1, and -Inf gives -0.
WAVECAST_FN float sigmoid_gate(float x, float z) {
  const float small = math::decay(-math::magnitude_of(z));
  return (z < 0 ? greater(x, -kLargestFloat) * small : x) / (1 + small);
}

struct SiluGate {
  template <class C>
  static WAVECAST_FN float at(float x) {
    return sigmoid_gate(x, x * C::kAlpha);
  }
};

struct GeluGate {
  template <class C>
  static WAVECAST_FN float at(float x) {
    return math::normal_gated<false>(x);
  }
};

struct GeluTanhGate {
  template <class C>
  static WAVECAST_FN float at(float x) {
    return sigmoid_gate(x, x * math::multiply_add(x * x, math::gelu_cubic<float>().high,
                                                  math::gelu_linear<float>().high));
  }
};

template <class Gate>
struct Gated {
  template <class Sink, class Row>
  static WAVECAST_FN void run(Row& row) {
    using C = typename Row::C;
    if constexpr (C::kInterleaved) {
      // A pack of results comes from two of the input.
      const auto line = row.template open<kX>();
      const auto low = row.hold([&](auto at) WAVECAST_INLINE {
        return line.fetch(2 * at.column, lesser(2 * at.lanes, kLanes));
      });
      const auto high = row.hold([&](auto at) WAVECAST_INLINE {
        return 2 * at.lanes > kLanes ? line.fetch(2 * at.column + kLanes, 2 * at.lanes - kLanes)
                                     : typename decltype(line)::Raw{};
      });
      Sink::write(row, [&](auto at) WAVECAST_INLINE {
        Pack<32, 2 * kLanes> pairs{};
        pairs.insert(0, line.widen(low(at)));
        pairs.insert(kLanes, line.widen(high(at)));
        return activate<C>(pairs.every_other<1, 0>(), pairs.every_other<1, 1>());
      });
    } else {
      const auto gate = row.template read<kX>();
      const auto up = row.template read<kY>();
      Sink::write(row, [&](auto at) WAVECAST_INLINE { return activate<C>(gate(at), up(at)); });
    }
  }

 private:
  template <class C>
  static WAVECAST_FN Floats activate(const Floats& gate, const Floats& up) {
    constexpr float kLimit = C::kLimit;
    constexpr float kOffset = C::kUpOffset;
    const auto open = [&](float x) WAVECAST_INLINE {
      return Gate::template at<C>(kLimit > 0 ? lesser(kLimit, x) : x);
    };
    const auto product = [&](float opened, float x) WAVECAST_INLINE {
      const float limited = kLimit > 0 ? math::limit_to(x, kLimit) : x;
      return opened * (kOffset != 0 ? limited + kOffset : limited);
    };
    return after_step<C>(each(product, after_step<C>(each(open, gate)), up));
  }
};

}  // namespace wavecast::rowwise

#endif
