// bf16 is the top half of an f32, so integer instructions convert it on any target.
#ifndef WAVECAST_STAGES_BF16_H
#define WAVECAST_STAGES_BF16_H

namespace wavecast::stages {

// The top halves of the results are x, rounded to nearest even. A carry out of the mantissa steps
// the exponent, as far as Inf. A NaN stays one only if its low half is zero, which holds for every
// NaN that arithmetic makes from bf16 operands.
WAVECAST_FN Words round_numbers_to_top_halves(Floats x) {
  return as_words(x) + (as_words(x) >> 16 & 1) + 0x7FFF;
}

// The same for any NaN.
WAVECAST_FN Words round_to_top_halves(Floats x) {
  return select(x != x, 0x7FC00000, round_numbers_to_top_halves(x));
}

#if WAVECAST_WARP_SIZE == 0
WAVECAST_FN Floats widen_bf16(Codes<16> codes) {
  return as_floats(__builtin_convertvector(codes, Words) << 16);
}

WAVECAST_FN Codes<16> top_halves(Words x) { return __builtin_convertvector(x >> 16, Halves); }

// Exact unless the product is subnormal. Even and odd lanes are taken apart, which needs no
// shuffle.
WAVECAST_FN Codes<16> times_power_of_two(Codes<16> codes, float factor) {
  using Pairs = Vector<u32, kLanes / 2>;
  const auto times = [&](Pairs x) WAVECAST_INLINE {
    return bit_cast<Pairs>(bit_cast<Vector<float, kLanes / 2>>(x) * factor);
  };
  const auto pairs = bit_cast<Pairs>(codes);
  return bit_cast<Halves>(times(pairs << 16) >> 16 | (times(pairs & 0xFFFF0000) & 0xFFFF0000));
}
#else
WAVECAST_FN Floats widen_bf16(Codes<16> codes) {
  Words result;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes / 2; ++i) {
    result[2 * i] = codes[i] << 16;
    result[2 * i + 1] = codes[i] & 0xFFFF0000;
  }
  return as_floats(result);
}

WAVECAST_FN Codes<16> top_halves(Words x) {
  Codes<16> codes;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes / 2; ++i) codes[i] = join_top_halves(x[2 * i], x[2 * i + 1]);
  return codes;
}
#endif

}  // namespace wavecast::stages

#endif
