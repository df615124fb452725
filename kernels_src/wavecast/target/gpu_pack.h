// A GPU's pack: N elements in registers, bit for bit as they lie in memory.
#ifndef WAVECAST_TARGET_GPU_PACK_H
#define WAVECAST_TARGET_GPU_PACK_H

#include "wavecast/launch.h"

namespace wavecast {

template <int... Lane>
struct LaneList {
  template <class Body>
  static WAVECAST_FN void each(Body body) {
    (body(Lane), ...);
  }
};
template <int N, int... Rest>
struct LanesUnder : LanesUnder<N - 1, N - 1, Rest...> {};
template <int... Lane>
struct LanesUnder<0, Lane...> : LaneList<Lane...> {};

// Calls body(0) to body(N - 1). Every index is a constant, so that no pack needs scratch memory. An
// unrolled loop would compile more slowly.
template <int N, class Body>
WAVECAST_FN void for_lanes(Body body) {
  LanesUnder<N>::each(body);
}

template <int Bits, int N>
struct Pack {
  static constexpr int kBytes = N * Bits / 8;
  static constexpr int kWords = (N * Bits + 31) / 32;
  u32 words[kWords];

  [[nodiscard]] WAVECAST_FN Word<Bits> get(int lane) const {
    if constexpr (Bits == 32) {
      return words[lane];
    } else if constexpr (Bits == 64) {
      return words[2 * lane] | (u64{words[2 * lane + 1]} << 32);
    } else {
      const int word = lane * Bits / 32;
      const int shift = lane * Bits % 32;
      u32 code = words[word] >> shift;
      if constexpr (32 % Bits != 0 && kWords > 1) {
        if (shift + Bits > 32) code |= words[word + 1] << (32 - shift);
      }
      return code & kLowMask<Bits>;
    }
  }

  // The lane must still hold zero, since `code` is ORed in, and `code` must fit in Bits bits.
  WAVECAST_FN void set(int lane, Word<Bits> code) {
    if constexpr (Bits == 32) {
      words[lane] = code;
    } else {
      const int word = lane * Bits / 32;
      const int shift = lane * Bits % 32;
      words[word] |= static_cast<u32>(code << shift);
      if constexpr (32 % Bits != 0 && kWords > 1) {
        if (shift + Bits > 32) words[word + 1] |= static_cast<u32>(code >> (32 - shift));
      }
    }
  }

  // A slice is made of whole words.
  template <int Lanes>
  [[nodiscard]] WAVECAST_FN Pack<Bits, Lanes> slice(int first) const {
    static_assert(Lanes * Bits % 32 == 0);
    Pack<Bits, Lanes> part{};
    WAVECAST_UNROLL
    for (int w = 0; w < part.kWords; ++w) part.words[w] = words[first * Bits / 32 + w];
    return part;
  }

  template <int Lanes>
  WAVECAST_FN void insert(int first, const Pack<Bits, Lanes>& part) {
    static_assert(Lanes * Bits % 32 == 0);
    WAVECAST_UNROLL
    for (int w = 0; w < part.kWords; ++w) words[first * Bits / 32 + w] = part.words[w];
  }

  // The address is a multiple of pack_alignment(kBytes).
  static WAVECAST_FN Pack load(const u8* address) {
    const Stored stored = *reinterpret_cast<const Stored*>(address);
    if constexpr (kPieceBits == 32) {
      return bit_cast<Pack>(stored);
    } else {
      Pack<kPieceBits, kPieces> pack{};
      for_lanes<kPieces>([&](int i) WAVECAST_INLINE { pack.set(i, stored.pieces[i]); });
      return bit_cast<Pack>(pack);
    }
  }

  WAVECAST_FN void store(u8* address) const {
    if constexpr (kPieceBits == 32) {
      *reinterpret_cast<Stored*>(address) = bit_cast<Stored>(*this);
    } else {
      Stored stored{};
      for_lanes<kPieces>([&](int i) WAVECAST_INLINE {
        stored.pieces[i] =
            static_cast<Storage<kPieceBits>>(bit_cast<Pack<kPieceBits, kPieces>>(*this).get(i));
      });
      *reinterpret_cast<Stored*>(address) = stored;
    }
  }

 private:
  static constexpr int kAlignment = pack_alignment(kBytes > 0 ? kBytes : 1);
  static constexpr int kPieceBits = kAlignment < 4 ? kAlignment * 8 : 32;
  static constexpr int kPieces = kBytes > 0 ? kBytes * 8 / kPieceBits : 1;
  // An aligned struct stands in for a vector, since NVRTC has no vector types.
  struct alignas(kAlignment) WAVECAST_MAY_ALIAS Stored {
    Storage<kPieceBits> pieces[kPieces];
  };
};

}  // namespace wavecast

#endif
