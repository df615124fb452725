// Conversion of packs, with the target's conversion instructions where it has them. Include a
// target header first: it defines Pack, for_lanes and clamp_magnitude.
#ifndef WAVECAST_CONVERT_PACK_H
#define WAVECAST_CONVERT_PACK_H

#include "wavecast/convert.h"
#include "wavecast/native.h"
#include "wavecast/random.h"

namespace wavecast {

// The same codes in fields of another width, as between packed and one-per-byte storage.
template <int ToBits, int Bits, int N>
WAVECAST_FN Pack<ToBits, N> repack(const Pack<Bits, N>& pack) {
  if constexpr (ToBits == Bits) {
    return pack;
  } else {
    Pack<ToBits, N> result{};
    for_lanes<N>([&](int i) WAVECAST_INLINE { result.set(i, pack.get(i) & kLowMask<ToBits>); });
    return result;
  }
}

template <int Bits, int N>
WAVECAST_FN Pack<Bits, N> repeat(Word<Bits> code) {
  Pack<Bits, N> result{};
  for_lanes<N>([&](int i) WAVECAST_INLINE { result.set(i, code); });
  return result;
}

// Whether the target has the instruction, and a pack of N lanes fills it.
template <class Instruction, int N>
constexpr bool kCovers = Instruction::kLanes > 0 && N >= Instruction::kLanes;

template <class Instruction, int ToBits, int Bits, int N>
WAVECAST_FN Pack<ToBits, N> run_on_groups(const Pack<Bits, N>& pack) {
  constexpr int kLanes = Instruction::kLanes;
  static_assert(N % kLanes == 0);
  Pack<ToBits, N> result{};
  WAVECAST_UNROLL
  for (int first = 0; first < N; first += kLanes) {
    result.insert(first, Instruction::run(pack.template slice<kLanes>(first)));
  }
  return result;
}

// Whether an f32 that is not NaN rounds, to nearest even, past To's largest number.
template <Dtype To>
WAVECAST_FN bool overflows(u32 source) {
  using W = Traits<Dtype::f32>;
  constexpr u32 kTie = kMaxIn<To, Dtype::f32> + (1U << (22 - Traits<To>::kMantissaBits));
  // The tie above kMax rounds to the even code, so it overflows only if kMax is odd.
  constexpr u32 kLargestSafe = kTie - Traits<To>::kMax % 2;
  return bit_cast<float>(source & W::kMagnitudeMask) > bit_cast<float>(kLargestSafe);
}

// Clamps or replaces an f32, so that the instruction gives the result in docs/numerics.md for an
// overflow or a NaN too.
template <Dtype To, bool Saturate, Overflow O>
WAVECAST_FN u32 guard_input(u32 source) {
  using T = Traits<To>;
  using W = Traits<Dtype::f32>;
  if constexpr (O == Overflow::ieee && !Saturate) {
    return source;
  } else {
    const auto value = bit_cast<float>(source);
    const bool is_nan = value != value;
    u32 guarded = source;
    if constexpr (O != Overflow::saturates) {
      const auto clamped = clamp_magnitude(value, bit_cast<float>(kMaxIn<To, Dtype::f32>));
      guarded = is_nan ? source : bit_cast<u32>(clamped);
    }
    if constexpr (!T::kHasNan) {
      return is_nan ? W::kSignMask : guarded;
    } else if constexpr (!Saturate && !T::kHasInf) {
      return overflows<To>(source) ? W::kNan : guarded;
    } else {
      return guarded;
    }
  }
}

template <Dtype From, Dtype To, Round R, bool Saturate, int N>
WAVECAST_FN Pack<Traits<To>::kBits, N> narrow_natively(const Pack<Traits<From>::kBits, N>& pack) {
  using Instruction = Narrow<To, R>;
  constexpr int kBits = Traits<To>::kBits;
  static_assert(R == Round::nearest_even || Instruction::kOverflow == Overflow::ieee);
  Pack<32, N> guarded{};
  for_lanes<N>([&](int i) WAVECAST_INLINE {
    guarded.set(i, guard_input<To, Saturate, Instruction::kOverflow>(decode<From>(pack.get(i))));
  });
  const Pack<kBits, N> clamped = run_on_groups<Instruction, kBits>(guarded);
  if constexpr (!Saturate && Traits<To>::kHasInf && Instruction::kOverflow != Overflow::ieee) {
    // An overflowing lane was clamped to the largest number, and Inf is the next code.
    Pack<kBits, N> result{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      result.set(i, clamped.get(i) + overflows<To>(decode<From>(pack.get(i))));
    });
    return result;
  } else {
    return clamped;
  }
}

// Lane i takes its random bits from random[i].
template <Dtype From, Dtype To, Round R, bool Saturate, Path P, int N>
WAVECAST_FN Pack<Traits<To>::kBits, N> convert_pack(const Pack<Traits<From>::kBits, N>& pack,
                                                    RandomStream random) {
  constexpr bool kNative = P == Path::native;
  if constexpr (From == To && !Saturate && From != Dtype::tf32 && From != Dtype::boolean) {
    return pack;
  } else if constexpr (kNative && kCovers<Widen<From>, N> && Traits<From>::kBits <= 8 &&
                       To == Dtype::bf16 && !Saturate) {
    // Every value of such a format, and a quiet NaN, is exact in bf16, so truncating the f32 is
    // enough.
    const Pack<32, N> wide = run_on_groups<Widen<From>, 32>(pack);
    Pack<16, N> result{};
    for_lanes<N>([&](int i) WAVECAST_INLINE { result.set(i, wide.get(i) >> 16); });
    return result;
  } else if constexpr (kNative && kCovers<Widen<From>, N>) {
    return convert_pack<Dtype::f32, To, R, Saturate, P>(run_on_groups<Widen<From>, 32>(pack),
                                                        random);
  } else if constexpr (kNative && kCarrier<From> == Dtype::f32 && kCovers<Narrow<To, R>, N>) {
    return narrow_natively<From, To, R, Saturate>(pack);
  } else {
    Pack<Traits<To>::kBits, N> result{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      result.set(i, convert_code<From, To, R, Saturate, P>(pack.get(i),
                                                           R == Round::stochastic ? random[i] : 0));
    });
    return result;
  }
}

}  // namespace wavecast

#endif
