// Lookup tables on the CPU, for costly functions of one input of 8 or 16 bits. The kernel's own
// code fills the table, so the results have the same bits with or without it.
#ifndef WAVECAST_STAGES_TABULATED_H
#define WAVECAST_STAGES_TABULATED_H

#include "wavecast/stages/geometry.h"

namespace wavecast::stages {

// A kernel's one table, with an entry for each code.
template <int InputBits, class Entry>
class CodeTable {
 public:
  static constexpr u32 kCodes = 1U << InputBits;
  enum class State : u8 { empty, claimed, full };

  static inline Entry entries[kCodes];

  // The first launch with at least twice as many elements as the table gets State::claimed, and
  // must fill and publish the table. Until then other threads get State::empty, and compute
  // directly.
  static WAVECAST_FN State claim(u64 elements) {
    u8 seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    if (State{seen} == State::full) return State::full;
    const bool is_ours = State{seen} == State::empty && elements >= 2 * kCodes &&
                         __atomic_compare_exchange_n(&state, &seen, static_cast<u8>(State::claimed),
                                                     false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return is_ours ? State::claimed : State::empty;
  }

  static WAVECAST_FN void publish() {
    __atomic_store_n(&state, static_cast<u8>(State::full), __ATOMIC_RELEASE);
  }

  static WAVECAST_FN Codes<InputBits> codes_from(u32 first) {
    Codes<InputBits> codes;
    for (u32 i = 0; i < kLanes; ++i) codes[i] = first + i;
    return codes;
  }

 private:
  static inline u8 state;
};

// function(codes), from a table if it is full or worth filling. `elements` is the launch's size.
template <class Function>
WAVECAST_FN Floats look_up_pack(Codes<16> codes, u64 elements, Function function) {
  using Table = CodeTable<16, float>;
  const Table::State seen = Table::claim(elements);
  if (seen != Table::State::full) {
    // One call site both fills the table and computes directly, so that `function` is compiled
    // once.
    const bool fills = seen == Table::State::claimed;
    WAVECAST_ROLLED
    for (u32 first = 0; first < Table::kCodes; first += kLanes) {
      const Floats results = function(fills ? Table::codes_from(first) : codes);
      if (!fills) return results;
      write<sizeof(Floats), 1>(reinterpret_cast<u8*>(Table::entries + first), results);
    }
    Table::publish();
  }
  // Scalar loads, with the codes extracted four at a time. The asm keeps the compiler from using
  // vector gathers, which are slower on many CPUs.
  const auto fours = bit_cast<Vector<u64, kLanes / 4>>(codes);
  Floats results;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) {
    u64 four = fours[i / 4];
    asm("" : "+r"(four));
    results[i] = Table::entries[static_cast<u16>(four >> (i % 4 * 16))];
  }
  return results;
}

// Replaces a whole flat kernel of one input and one output with a table lookup.
template <int InputBits, int OutputBits>
class Tabulated {
 public:
  // compute(args, range) is the kernel without a table. Its items are tiles.
  template <class Args, class Compute>
  static WAVECAST_FN void run(const Args& args, Range range, Compute compute) {
    const auto seen = Table::claim(args.width);
    if (seen != Table::State::full) {
      const bool fills = seen == Table::State::claimed;
      WAVECAST_ROLLED
      for (u32 first = 0; first < (fills ? Table::kCodes : 1); first += kLanes) {
        Codes<InputBits> codes = Table::codes_from(first);
        const Args part{
            kLanes, {reinterpret_cast<u8*>(&codes), reinterpret_cast<u8*>(Table::entries + first)}};
        compute(fills ? part : args, fills ? Range{0, 1} : range);
      }
      if (!fills) return;
      Table::publish();
    }
    look_up(args.data[0], args.data[1], range.first * kTile, lesser(range.end * kTile, args.width));
  }

 private:
  using In = Storage<InputBits>;
  using Out = Storage<OutputBits>;
  using Table = CodeTable<InputBits, Out>;

  static WAVECAST_FN void look_up(const u8* input, u8* output, u64 first, u64 end) {
    u64 i = first;
    // Four codes are loaded, and four results stored, as one integer, which halves the accesses.
    if constexpr (sizeof(Out) <= 2) {
#pragma clang loop vectorize(disable) unroll_count(2)
      for (; i + 4 <= end; i += 4) {
        const u64 codes = read<u64, 4 * sizeof(In), 1>(input + i * sizeof(In));
        u64 results = 0;
        WAVECAST_UNROLL
        for (int k = 0; k < 4; ++k) {
          results |= u64{Table::entries[static_cast<In>(codes >> (k * InputBits))]}
                     << (k * OutputBits);
        }
        write<4 * sizeof(Out), 1>(output + i * sizeof(Out), results);
      }
    }
#pragma clang loop vectorize(disable)
    for (; i < end; ++i) {
      const In code = read<In, sizeof(In), 1>(input + i * sizeof(In));
      write<sizeof(Out), 1>(output + i * sizeof(Out), Table::entries[code]);
    }
  }
};

}  // namespace wavecast::stages

#endif
