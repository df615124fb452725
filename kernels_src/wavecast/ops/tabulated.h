// On the CPU, a costly function of one input of 8 or 16 bits is looked up. The table is made by the
// function's own loop, so no bit changes.
#ifndef WAVECAST_OPS_TABULATED_H
#define WAVECAST_OPS_TABULATED_H

#include "wavecast/ops/elementwise.h"

namespace wavecast {

template <class Body, int N, class Output, class Input>
struct Tabulated {
  using Args = ContiguousArgs<1>;
  using In = Storage<Input::kBits>;
  using Out = Storage<Output::kBits>;

  static WAVECAST_FN void contiguous(const Args& args, SerialTeam team) {
    if (!has_table(args.count)) {
      compute(args, team.range);
      return;
    }
    const u64 packs = args.count / N;
    const auto element = [&](u64 item) { return item + lesser(item, packs) * (N - 1); };
    const u8* const input = args.inputs[0];
    u8* const output = args.output;
    const u64 end = element(team.range.end);
    // Vector gathers are slower than this on many CPUs.
#pragma clang loop vectorize(disable) unroll_count(8)
    for (u64 i = element(team.range.first); i < end; ++i) {
      In code = 0;
      __builtin_memcpy(&code, input + i * sizeof(In), sizeof(In));
      __builtin_memcpy(output + i * sizeof(Out), &table[code], sizeof(Out));
    }
  }

 private:
  static constexpr u32 kCodes = 1U << Input::kBits;
  enum class State : u8 { empty, filling, full };

  static inline Out table[kCodes];
  static inline u8 state;

  __attribute__((noinline)) static void compute(const Args& args, Range range) {
    Elementwise<Body, N, Output, Input>::contiguous(args, SerialTeam{range});
  }

  // The first launch that would take twice as long as that fills it. Nobody waits meanwhile.
  static WAVECAST_FN bool has_table(u64 count) {
    u8 seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    if (State{seen} != State::empty || count < 2 * kCodes) return State{seen} == State::full;
    if (!__atomic_compare_exchange_n(&state, &seen, static_cast<u8>(State::filling), false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return false;
    }
    WAVECAST_ROLLED
    for (u32 first = 0; first < kCodes; first += N) {
      Pack<Input::kBits, N> codes;
      for_lanes<N>([&](int i) WAVECAST_INLINE { codes.set(i, first + i); });
      compute({{reinterpret_cast<const u8*>(&codes)}, reinterpret_cast<u8*>(table + first), N},
              {0, 1});
    }
    __atomic_store_n(&state, static_cast<u8>(State::full), __ATOMIC_RELEASE);
    return true;
  }
};

}  // namespace wavecast

#endif
