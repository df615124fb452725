// The CPU's pack: an array with one element for each lane. The compiler vectorises loops over
// lanes.
#ifndef WAVECAST_TARGET_CPU_PACK_H
#define WAVECAST_TARGET_CPU_PACK_H

#include "wavecast/launch.h"
#include "wavecast/target/vector.h"

namespace wavecast {

// The loop becomes one vector iteration, so that the arrays between such loops can stay in
// registers.
template <int N, class Body>
WAVECAST_FN void for_lanes(Body body) {
  if constexpr (N < 8) {
#pragma unroll
    for (int i = 0; i < N; ++i) body(i);
  } else {
#pragma clang loop vectorize(assume_safety) vectorize_width(N) interleave_count(1) unroll(disable)
    for (int i = 0; i < N; ++i) body(i);
  }
}

template <int Bits, int N>
struct Pack {
  Storage<Bits> lanes[N];

  [[nodiscard]] WAVECAST_FN Word<Bits> get(int lane) const { return lanes[lane]; }
  WAVECAST_FN void set(int lane, Word<Bits> code) {
    lanes[lane] = static_cast<Storage<Bits>>(code);
  }

  template <int Lanes>
  [[nodiscard]] WAVECAST_FN Pack<Bits, Lanes> slice(int first) const {
    Pack<Bits, Lanes> part;
    __builtin_memcpy(part.lanes, lanes + first, sizeof(part));
    return part;
  }

  template <int Lanes>
  WAVECAST_FN void insert(int first, const Pack<Bits, Lanes>& part) {
    __builtin_memcpy(lanes + first, part.lanes, sizeof(part));
  }
};

}  // namespace wavecast

#endif
