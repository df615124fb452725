// The activations of silu_mul, and of gelu_mul with alpha= or approximate=tanh.
#ifndef WAVECAST_OPS_SIGMOID_GATES_H
#define WAVECAST_OPS_SIGMOID_GATES_H

#include "wavecast/stages/division.h"
#include "wavecast/stages/exponential.h"

namespace wavecast::stages {

// x * sigmoid(z), where z has x's sign, as x / (1 + e^-z) or, for a negative z, x e^z / (1 + e^z).
// The exponential is then at most 1, and cannot overflow.
struct GateFraction {
  Floats numerator;
  Floats denominator;
};

// x is clamped to a finite value in x * e^z, so that -Inf gives -0 and not NaN.
WAVECAST_FN GateFraction gate_fraction(Floats x, Floats z) {
  const Floats power = exp_nonpositive(-capped_magnitude(z, -kMinExpArgument));
  return {select(z < 0.0F, -capped_magnitude(x, kLargestFloat) * power, x), 1.0F + power};
}

// With z = x, the clamped argument can replace x in the numerator: where the two differ, e^x is 0.
WAVECAST_FN Floats silu(Floats x) {
  const Floats exponent = -capped_magnitude(x, -kMinExpArgument);
  const Floats power = exp_nonpositive(exponent);
  return sigmoid_quotient(select(x < 0.0F, exponent * power, x), 1.0F + power);
}

WAVECAST_FN Floats sigmoid_gate(Floats x, float alpha) {
  const GateFraction gate = gate_fraction(x, x * alpha);
  // With an extreme alpha, a tiny x may not give a denominator of exactly 1 or 2.
  const bool is_moderate = alpha > 0x1p-20F && alpha < 0x1p20F;
  return is_moderate ? sigmoid_quotient(gate.numerator, gate.denominator)
                     : gate.numerator / gate.denominator;
}

// x / 2 * (1 + tanh(u)) is x * sigmoid(2 u).
WAVECAST_FN Floats gelu_tanh(Floats x) {
  const GateFraction gate =
      gate_fraction(x, x * multiply_add(x * x, 0x1.2444f2p-4F, 0x1.988454p+0F));
  return sigmoid_quotient(gate.numerator, gate.denominator);
}

}  // namespace wavecast::stages

#endif
