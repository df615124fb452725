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
    const State seen = claim(args.count);
    if (seen != State::full) {
      // One loop does both jobs, so that the function is compiled once.
      const bool fills = seen == State::claimed;
      WAVECAST_ROLLED
      for (u32 first = 0; first < (fills ? kCodes : 1); first += N) {
        Pack<Input::kBits, N> codes;
        for_lanes<N>([&](int i) WAVECAST_INLINE { codes.set(i, first + i); });
        Args part{};
        part.inputs[0] = reinterpret_cast<const u8*>(&codes);
        part.output = reinterpret_cast<u8*>(table + first);
        part.count = N;
        Elementwise<Body, N, Output, Input>::contiguous(fills ? part : args,
                                                        fills ? SerialTeam{{0, 1}} : team);
      }
      if (!fills) return;
      __atomic_store_n(&state, static_cast<u8>(State::full), __ATOMIC_RELEASE);
    }
    look_up(args, team.range);
  }

 private:
  static constexpr u32 kCodes = 1U << Input::kBits;
  enum class State : u8 { empty, claimed, full };

  static inline Out table[kCodes];
  static inline u8 state;

  // The first launch that would take twice as long as that fills it. To others it is empty
  // meanwhile.
  static WAVECAST_FN State claim(u64 count) {
    u8 seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    if (State{seen} == State::full) return State::full;
    const bool is_ours = State{seen} == State::empty && count >= 2 * kCodes &&
                         __atomic_compare_exchange_n(&state, &seen, static_cast<u8>(State::claimed),
                                                     false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return is_ours ? State::claimed : State::empty;
  }

  static WAVECAST_FN void look_up(const Args& args, Range range) {
    const u64 packs = args.count / N;
    const auto element = [&](u64 item) { return item + lesser(item, packs) * (N - 1); };
    const u8* const input = args.inputs[0];
    u8* const output = args.output;
    const u64 end = element(range.end);
    u64 i = element(range.first);
    // Four at a time through integers, which takes half the loads and stores. Vector gathers are
    // slower than either on many CPUs.
    if constexpr (sizeof(Out) <= 2) {
#pragma clang loop vectorize(disable) unroll_count(2)
      for (; i + 4 <= end; i += 4) {
        u64 codes = 0;
        u64 results = 0;
        __builtin_memcpy(&codes, input + i * sizeof(In), 4 * sizeof(In));
        WAVECAST_UNROLL
        for (int k = 0; k < 4; ++k) {
          results |= u64{table[static_cast<In>(codes >> (k * Input::kBits))]}
                     << (k * Output::kBits);
        }
        __builtin_memcpy(output + i * sizeof(Out), &results, 4 * sizeof(Out));
      }
    }
#pragma clang loop vectorize(disable)
    for (; i < end; ++i) {
      In code = 0;
      __builtin_memcpy(&code, input + i * sizeof(In), sizeof(In));
      __builtin_memcpy(output + i * sizeof(Out), &table[code], sizeof(Out));
    }
  }
};

}  // namespace wavecast

#endif
