// The stages' arithmetic on the CPU, in CPU or GPU form. Each target has a header with the same
// functions, whose contracts are documented here.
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

// a * b + c, rounded once. Before x86-64-v3 there is no FMA, and the generator includes math/sum.h
// first for its emulation. An #include here would put that header in the cache key of every
// target's kernels.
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

// Returns x. A target with packed f32 instructions also moves x into aligned register pairs.
WAVECAST_FN Floats in_register_pairs(Floats x) { return x; }

WAVECAST_FN Halves multiply_add_halves(Halves a, u16 b, u16 c) { return a * b + c; }

// Returns a if b is a quiet NaN. With any other NaN, the result is either operand.
WAVECAST_FN float maximum(float a, float b) { return b > a ? b : a; }

// max(largest, |a|, |b|), ignoring a quiet NaN in a or b.
WAVECAST_FN float maximum_with_magnitudes(float largest, float a, float b) {
  return maximum(maximum(largest, __builtin_fabsf(a)), __builtin_fabsf(b));
}

// min(|x|, cap). A NaN gives NaN, or any number from 0 to `cap`.
WAVECAST_FN Floats capped_magnitude(Floats x, float cap) {
  return select(magnitude(x) < cap, magnitude(x), cap);
}

// Replaces a quiet NaN with some finite number. A value within 2^110 of zero is unchanged.
WAVECAST_FN Floats replace_nan(Floats x) { return select(x < 0x1p110F, x, 0x1p110F); }

// at_least is max(x, low), and limit clamps x to [-bound, bound]. NaN stays NaN in both.
WAVECAST_FN Floats at_least(Floats x, float low) { return select(x < low, low, x); }
WAVECAST_FN Floats limit(Floats x, float bound) {
  const Floats raised = at_least(x, -bound);
  return select(raised > bound, bound, raised);
}

// Whether to run a fix-up (see Graph::fixup). A target may return true when `is_needed` is false.
WAVECAST_FN bool should_run_fixup(bool is_needed) { return is_needed; }
// Keeps the compiler from turning the enclosing branch into selects.
WAVECAST_FN void keep_branch() { asm volatile(""); }

// Shifts `word` left by one bit, and puts x's sign in bit 0.
WAVECAST_FN u32 shift_in_sign(u32 word, float x) { return word << 1 | bit_cast<u32>(x) >> 31; }

// Whether the target has a division instruction. The CPU's GPU form claims none, to test the code
// that GPUs run.
constexpr bool kHasVectorDivision = WAVECAST_WARP_SIZE == 0;

// 1 / x within 1 ulp, if x and its reciprocal are normal numbers.
WAVECAST_FN float estimate_reciprocal(float x) { return 1 / x; }

}  // namespace wavecast::stages

#endif
