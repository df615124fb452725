// Loading and storing packs on a GPU, where codes lie in registers bit for bit as in memory.
#ifndef WAVECAST_STAGES_GPU_PACKS_H
#define WAVECAST_STAGES_GPU_PACKS_H

#include "wavecast/stages/row.h"

namespace wavecast::stages {

template <int Bits>
constexpr int kPackWords = (kLanes * Bits + 31) / 32;
template <int Bits>
using Codes = Vector<u32, kPackWords<Bits>>;

// What `load` and `store` need of an address, unless the host has checked more.
template <int Bits>
constexpr int kPackAlignment = kMovesUnalignedData ? 1 : pack_alignment(kLanes * Bits / 8);

template <int Bits, int Alignment = kPackAlignment<Bits>, class Index>
WAVECAST_FN Codes<Bits> load(Row row, Index at) {
  return read<Codes<Bits>, kLanes * Bits / 8, Alignment>(pack_address<Bits>(row, at));
}

template <int Bits, int Alignment = kPackAlignment<Bits>, class Index>
WAVECAST_FN void store(Row row, Index at, Codes<Bits> codes) {
  write<kLanes * Bits / 8, Alignment>(pack_address<Bits>(row, at), codes);
}

// These two move only lane 0, of an aligned row whose elements have whole bytes.
template <int Bits>
WAVECAST_FN Codes<Bits> load_one(Row row, u32 at) {
  const u64 code = load_element<Bits>(row, at);
  // Zeros in the other lanes would be set before the branch, where whole packs pay for them too.
  Codes<Bits> codes = static_cast<u32>(code);
  if constexpr (Bits > 32) codes[1] = code >> 32;
  return codes;
}

template <int Bits>
WAVECAST_FN void store_one(Row row, u32 at, Codes<Bits> codes) {
  store_element<Bits>(row, at, codes[0] | u64{codes[1]} << 32);
}

// Whether `load` and `store` can take the row's whole packs.
template <int Bits>
WAVECAST_FN bool has_packs(Row row) {
  return row.step == 1 && row.skip == 0 &&
         reinterpret_cast<u64>(row.data) % kPackAlignment<Bits> == 0;
}

// The first `count` lanes, of which there is one at least. The last is loaded again for the others,
// so that all the loads are in flight at once, with no branch.
template <int Bits, class Index>
WAVECAST_FN Codes<Bits> gather(Row row, Index at, u32 count) {
  Codes<Bits> codes = 0;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) {
    const u64 code = load_element<Bits>(row, at + lesser(i, count - 1));
    const u32 word = i * Bits / 32;
    const u32 shift = i * Bits % 32;
    codes[word] |= static_cast<u32>(code << shift);
    if (shift + Bits > 32) codes[word + 1] |= static_cast<u32>(code >> (32 - shift));
  }
  return codes;
}

// Gives lanes 0, 1, 2 and so on, in that order. Indexing would move the pack to scratch memory.
template <int Bits>
WAVECAST_FN Word<Bits> take_lane(Codes<Bits>& codes, u32 /*lane*/) {
  constexpr int kWords = kPackWords<Bits>;
  const auto pair_at = [&](int word) WAVECAST_INLINE {
    return (word < kWords ? codes[word] : 0) | u64{word + 1 < kWords ? codes[word + 1] : 0} << 32;
  };
  const u64 first = pair_at(0);
  WAVECAST_UNROLL
  for (int word = 0; word < kWords; ++word) {
    codes[word] = static_cast<u32>(pair_at(word + Bits / 32) >> (Bits % 32));
  }
  return first & kLowMask<Bits>;
}

}  // namespace wavecast::stages

#endif
