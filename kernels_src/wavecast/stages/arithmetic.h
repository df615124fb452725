// The target's arithmetic, and what follows from it.
#ifndef WAVECAST_STAGES_ARITHMETIC_H
#define WAVECAST_STAGES_ARITHMETIC_H

#ifdef __CUDACC_RTC__
#include "wavecast/stages/target/sm_arithmetic.h"
#elif defined(__HIP__)
#include "wavecast/stages/target/gfx_arithmetic.h"
#else
#include "wavecast/stages/target/cpu_arithmetic.h"
#endif

namespace wavecast::stages {

constexpr float kLargestFloat = 0x1.FFFFFEp127F;
constexpr u32 kSignBit = 0x80000000;
constexpr u32 kInfinityBits = 0x7F800000;
constexpr u32 kQuietNanBits = 0x7FC00000;

WAVECAST_FN u32 as_word(float x) { return bit_cast<u32>(x); }
WAVECAST_FN float as_float(u32 x) { return bit_cast<float>(x); }

// A launch's scalar. Any NaN becomes the usual one, which bf16.h can round without a test.
WAVECAST_FN float read_scalar(ScalarArg scalar) {
  const u32 bits =
      as_word(scalar.pointer != nullptr ? *global_pointer(scalar.pointer) : scalar.value);
  return as_float((bits & ~kSignBit) > kInfinityBits ? kQuietNanBits : bits);
}

// Each of `values`, `Run` times over.
template <u32 Run>
WAVECAST_FN Floats spread(const float* values) {
  Floats result;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) result[i] = values[i / Run];
  return result;
}

// Every other lane of two packs, from lane 0 or 1.
template <u32 First>
WAVECAST_FN Floats every_other(Floats low, Floats high) {
  Floats result;
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes / 2; ++i) {
    result[i] = low[2 * i + First];
    result[kLanes / 2 + i] = high[2 * i + First];
  }
  return result;
}

}  // namespace wavecast::stages

#endif
