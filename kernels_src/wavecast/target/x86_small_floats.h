// Rounding to fp8, fp6 and fp4 with AVX2 or AVX-512, to nearest even and saturating. The work is
// done in 16-bit lanes, on bf16 codes. A NaN gives the format's NaN, or -0 if it has none.
#ifndef WAVECAST_TARGET_X86_SMALL_FLOATS_H
#define WAVECAST_TARGET_X86_SMALL_FLOATS_H

#include "wavecast/decode.h"

namespace wavecast::x86 {

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));
using Bytes = Vector<i8, 32>;

#ifdef __AVX512BW__
using Shorts = Vector<u16, 32>;

// x * 2^(steps - 1), rounded down.
WAVECAST_FN Shorts shift_left_less_one(Shorts x, Shorts steps) { return x << steps >> 1; }
#else
using Shorts = Vector<u16, 16>;

// AVX2 cannot shift 16-bit lanes by different counts, so this multiplies by a power of two from a
// table. For steps = 0 it gives 0 and not x / 2, but the caller rounds both to code 0.
WAVECAST_FN Shorts shift_left_less_one(Shorts x, Shorts steps) {
  const Vector<u64, 4> powers = 0x100804020100;
  return x * bit_cast<Shorts>(__builtin_ia32_pshufb256(bit_cast<Vector<char, 32>>(powers),
                                                       bit_cast<Vector<char, 32>>(steps)));
}
#endif

// Rounds bf16 magnitudes to To's magnitude codes. A NaN gives the largest code.
template <Dtype To>
WAVECAST_FN Shorts round_magnitudes(Shorts magnitudes) {
  using T = Traits<To>;
  // Everything that is this many binades below To's smallest normal number rounds to zero.
  constexpr u16 kBinades = T::kMantissaBits + 2;
  constexpr u16 kLowest = (128 - T::kBias - kBinades) << 7;
  constexpr u16 kLargest = kMaxIn<To, Dtype::f32> >> 16;
  const Shorts above = __builtin_elementwise_sub_sat(
      __builtin_elementwise_min(magnitudes, Shorts(kLargest)), Shorts(kLowest));
  const Shorts binade = __builtin_elementwise_min(above >> 7, Shorts(kBinades));
  // The unrounded code in fixed point, with 8 fraction bits. A subnormal's significand is shifted
  // by its binade, and a normal number's has its exponent on top.
  const Shorts exact = shift_left_less_one(above - (binade << 7) + 128, binade);
  return (exact + 127 + (exact >> 8 & 1)) >> 8;
}

// `signs` has each sign at the code's top bit, and `is_nan` is a comparison's mask.
template <Dtype To, class Lanes, class Mask>
WAVECAST_FN Lanes join_signs(Lanes magnitudes, Lanes signs, Mask is_nan) {
  using T = Traits<To>;
  Lanes sign = signs & Lanes(T::kSignMask);
  if constexpr (T::kEncoding == Encoding::fnuz) sign &= Lanes(magnitudes != 0);
  return is_nan ? Lanes(T::kHasNan ? T::kNan : T::kSignMask) : magnitudes | sign;
}

#ifdef __AVX512BW__
template <Dtype To>
WAVECAST_FN Bytes narrow_bf16(Vector<u16, 32> x) {
  const Shorts magnitudes = x & 0x7FFF;
  const Shorts codes = join_signs<To>(round_magnitudes<To>(magnitudes),
                                      x >> (16 - Traits<To>::kBits), magnitudes > 0x7F80);
  return __builtin_convertvector(codes, Bytes);
}

// Rounding to odd in bf16 first keeps a sticky bit, so the final rounding is still correct.
template <Dtype To>
WAVECAST_FN Bytes narrow_f32(Vector<u32, 32> x) {
  const auto halves = bit_cast<Vector<u16, 64>>(x);
  return narrow_bf16<To>(halves.odd | __builtin_elementwise_min(halves.even, Shorts(1)));
}
#else
// The results are in the order that AVX2's pack instructions give: within each 128-bit half, the
// codes of `a` and then those of `b`.
template <Dtype To>
WAVECAST_FN Bytes narrow_interleaved(Shorts a, Shorts b) {
  using Signed = Vector<i16, 16>;
  const auto pack = [](auto low, auto high) WAVECAST_INLINE {
    return bit_cast<Bytes>(
        __builtin_ia32_packsswb256(bit_cast<Signed>(low), bit_cast<Signed>(high)));
  };
  return join_signs<To>(
      pack(round_magnitudes<To>(a & 0x7FFF), round_magnitudes<To>(b & 0x7FFF)),
      Traits<To>::kBits == 8 ? pack(a, b) : Bytes(pack(a, b) < 0),
      pack(bit_cast<Signed>(a & 0x7FFF) > 0x7F80, bit_cast<Signed>(b & 0x7FFF) > 0x7F80) < 0);
}

template <Dtype To>
WAVECAST_FN Bytes narrow_bf16(Vector<u16, 32> x) {
  return bit_cast<Bytes>(bit_cast<Vector<u64, 4>>(narrow_interleaved<To>(x.lo, x.hi)).xzyw);
}

// Rounding to odd in bf16 first keeps a sticky bit, so the final rounding is still correct. The
// lanes of x's two halves alternate in the result, which takes no shuffle.
WAVECAST_FN Shorts round_to_odd_bf16(Vector<u32, 16> x) {
  const auto alternate = [](Vector<u32, 8> even, Vector<u32, 8> odd) WAVECAST_INLINE {
    return __builtin_shufflevector(bit_cast<Shorts>(even), bit_cast<Shorts>(odd), 0, 17, 2, 19, 4,
                                   21, 6, 23, 8, 25, 10, 27, 12, 29, 14, 31);
  };
  return alternate(x.lo >> 16, x.hi) |
         __builtin_elementwise_min(alternate(x.lo, x.hi << 16), Shorts(1));
}

template <Dtype To>
WAVECAST_FN Bytes narrow_f32(Vector<u32, 32> x) {
  const Bytes mixed = narrow_interleaved<To>(round_to_odd_bf16(x.lo), round_to_odd_bf16(x.hi));
  return __builtin_shufflevector(mixed, mixed, 0, 2, 4, 6, 16, 18, 20, 22, 1, 3, 5, 7, 17, 19, 21,
                                 23, 8, 10, 12, 14, 24, 26, 28, 30, 9, 11, 13, 15, 25, 27, 29, 31);
}
#endif

}  // namespace wavecast::x86

#endif
