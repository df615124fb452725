// Arithmetic on the CPU, in either form. Each target has a header like this one.
#ifndef WAVECAST_STAGES_TARGET_CPU_ARITHMETIC_H
#define WAVECAST_STAGES_TARGET_CPU_ARITHMETIC_H

#if WAVECAST_WARP_SIZE == 0
#include "wavecast/stages/target/cpu.h"
#else
#include "wavecast/stages/target/cpu_lanes.h"
#endif

namespace wavecast::stages {

// Correctly rounded.
WAVECAST_FN float square_root(float x) { return __builtin_sqrtf(x); }

// a * b + c, rounded once. Before x86-64-v3 there is no instruction for it, and math/sum.h has to
// come first. An #include here would put that header in the cache key of every target's kernels.
#if defined(__FMA__) || defined(__aarch64__)
WAVECAST_FN float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
WAVECAST_FN Floats multiply_add(Floats a, Floats b, Floats c) {
  return __builtin_elementwise_fma(a, b, c);
}
#else
WAVECAST_FN float multiply_add(float a, float b, float c) { return math::multiply_add(a, b, c); }
WAVECAST_FN Floats multiply_add(Floats a, Floats b, Floats c) {
  float lanes[kLanes];
  for (u32 i = 0; i < kLanes; ++i) lanes[i] = math::multiply_add(a[i], b[i], c[i]);
  return read<Floats, sizeof(Floats), 1>(reinterpret_cast<const u8*>(lanes));
}
#endif

// The same floats. A target with instructions on pairs may need them gathered so.
WAVECAST_FN Floats in_pairs(Floats x) { return x; }

WAVECAST_FN Halves multiply_add_halves(Halves a, u16 b, u16 c) { return a * b + c; }

// If b is a quiet NaN it gives a. With any other NaN it gives either operand.
WAVECAST_FN float maximum(float a, float b) { return b > a ? b : a; }

// The greatest of a number and two magnitudes, of which a quiet NaN is ignored.
WAVECAST_FN float maximum_with_magnitudes(float largest, float a, float b) {
  return maximum(maximum(largest, __builtin_fabsf(a)), __builtin_fabsf(b));
}

// For NaN it gives NaN or any number from 0 to `cap`.
WAVECAST_FN Floats capped_magnitude(Floats x, float cap) {
  return select(magnitude(x) < cap, magnitude(x), cap);
}

// A quiet NaN becomes some finite number. Those within 2^110 of zero stay as they are.
WAVECAST_FN Floats without_nan(Floats x) { return select(x < 0x1p110F, x, 0x1p110F); }

// In these two, NaN stays NaN. The second keeps x within `bound` of zero.
WAVECAST_FN Floats at_least(Floats x, float low) { return select(x < low, low, x); }
WAVECAST_FN Floats limit(Floats x, float bound) {
  const Floats raised = at_least(x, -bound);
  return select(raised > bound, bound, raised);
}

// Whether to run a stage that is rarely needed, and does no harm where it is not.
WAVECAST_FN bool may_be_needed(bool is_needed) { return is_needed; }
// Keeps the compiler from turning the branch around it into selects.
WAVECAST_FN void keep_branch() { asm volatile(""); }

// Shifts `word` left by one bit, which is x's sign.
WAVECAST_FN u32 shift_in_sign(u32 word, float x) { return word << 1 | bit_cast<u32>(x) >> 31; }

// Whether one instruction divides. In GPU form the CPU does without, to test what GPUs run.
constexpr bool kHasVectorDivision = WAVECAST_WARP_SIZE == 0;

// Within 1 ulp, where x and its reciprocal are normal numbers.
WAVECAST_FN float estimate_reciprocal(float x) { return 1 / x; }

}  // namespace wavecast::stages

#endif
