// The stages' arithmetic on AMD GPUs. cpu_arithmetic.h documents these functions.
#ifndef WAVECAST_STAGES_TARGET_GFX_ARITHMETIC_H
#define WAVECAST_STAGES_TARGET_GFX_ARITHMETIC_H

#include "wavecast/stages/target/gfx.h"
#include "wavecast/target/gfx_square_root.h"

namespace wavecast::stages {

using math::square_root;

WAVECAST_FN float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

WAVECAST_FN Floats multiply_add(Floats a, Floats b, Floats c) {
#if __has_builtin(__builtin_elementwise_fma)
  return __builtin_elementwise_fma(a, b, c);
#else
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) c[i] = __builtin_fmaf(a[i], b[i], c[i]);
  return c;
#endif
}

// LLVM folds a negation into a packed instruction only if the operand is already a register pair.
WAVECAST_FN Floats in_register_pairs(Floats x) {
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; i += 2) {
    Vector<float, 2> pair{x[i], x[i + 1]};
    asm("" : "+v"(pair));
    x[i] = pair.x;
    x[i + 1] = pair.y;
  }
  return x;
}

// The asm hides the factor from LLVM, which would turn a multiply-add by 2 into a shift and an add.
WAVECAST_FN Halves multiply_add_halves(Halves a, u16 b, u16 c) {
  u32 both = b * 0x10001;
  asm("" : "+v"(both));
  return a * __builtin_bit_cast(Halves, Vector<u32, kLanes / 2>(both)) + c;
}

WAVECAST_FN float maximum(float a, float b) { return __builtin_fmaxf(a, b); }

// With fmaxf, LLVM would spend an instruction to quiet each operand that might be a signalling NaN.
WAVECAST_FN float maximum_with_magnitudes(float largest, float a, float b) {
#ifdef __GFX9__
  asm("v_max3_f32 %0, %1, |%2|, |%3|" : "=v"(largest) : "v"(largest), "v"(a), "v"(b));
  return largest;
#else
  return maximum(maximum(largest, __builtin_fabsf(a)), __builtin_fabsf(b));
#endif
}

// v_med3_f32 is one instruction, whereas a minimum needs a second to quiet its operand.
WAVECAST_FN Floats clamp(Floats x, float low, float high) {
  WAVECAST_UNROLL
  for (u32 i = 0; i < kLanes; ++i) x[i] = __builtin_amdgcn_fmed3f(x[i], low, high);
  return x;
}

WAVECAST_FN Floats capped_magnitude(Floats x, float cap) { return clamp(magnitude(x), 0, cap); }

// For a NaN operand, v_med3_f32 gives the lesser of the other two.
WAVECAST_FN Floats replace_nan(Floats x) { return clamp(x, -0x1p110F, 0x1p110F); }

#if defined(__gfx950__) && __has_builtin(__builtin_elementwise_minimum)
WAVECAST_FN Floats at_least(Floats x, float low) {
  return __builtin_elementwise_maximum(x, Floats(low));
}
WAVECAST_FN Floats limit(Floats x, float bound) {
  return __builtin_elementwise_minimum(at_least(x, -bound), Floats(bound));
}
#else
WAVECAST_FN Floats at_least(Floats x, float low) { return select(x < low, low, x); }
WAVECAST_FN Floats limit(Floats x, float bound) {
  return select(x != x, x, clamp(x, -bound, bound));
}
#endif

// The ballot makes the branch wave-uniform, so it is a scalar branch and its body moves out of
// line.
WAVECAST_FN bool should_run_fixup(bool is_needed) {
#if WAVECAST_WARP_SIZE == 32 && __has_builtin(__builtin_amdgcn_ballot_w32)
  is_needed = __builtin_amdgcn_ballot_w32(is_needed) != 0;
#elif __has_builtin(__builtin_amdgcn_ballot_w64)
  is_needed = __builtin_amdgcn_ballot_w64(is_needed) != 0;
#endif
  return is_needed;
}

// s_setprio 0 does nothing, since every wave has priority 0 already. `wavecast show` recognises the
// instruction as the mark of a rarely run block.
WAVECAST_FN void keep_branch() { __builtin_amdgcn_s_setprio(0); }

WAVECAST_FN u32 shift_in_sign(u32 word, float x) {
  return __builtin_amdgcn_alignbit(word, bit_cast<u32>(x), 31);
}

constexpr bool kHasVectorDivision = false;
WAVECAST_FN float estimate_reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

}  // namespace wavecast::stages

#endif
