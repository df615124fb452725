// The activations of silu_mul, and of gelu_mul with alpha= or approximate=tanh.
#ifndef WAVECAST_OPS_SIGMOID_GATES_H
#define WAVECAST_OPS_SIGMOID_GATES_H

#include "wavecast/stages/division.h"
#include "wavecast/stages/exponential.h"

namespace wavecast::stages {

// x * sigmoid(z) is a fraction in which no power exceeds 1. z has x's sign.
struct GateFraction {
  Floats numerator;
  Floats denominator;
};

// In x * e^z, -Inf has to give -0, so x is first made finite.
WAVECAST_FN GateFraction gate_fraction(Floats x, Floats z) {
  const Floats power = decay(-capped_magnitude(z, -kLeastExponent));
  return {select(z < 0.0F, -capped_magnitude(x, kLargestFloat) * power, x), 1.0F + power};
}

// Where z is x, the capped exponent is as good as x: the power is 0 wherever they differ.
WAVECAST_FN Floats silu(Floats x) {
  const Floats exponent = -capped_magnitude(x, -kLeastExponent);
  const Floats power = decay(exponent);
  return divide_by_one_to_two(select(x < 0.0F, exponent * power, x), 1.0F + power);
}

WAVECAST_FN Floats sigmoid_gate(Floats x, float alpha) {
  const GateFraction gate = gate_fraction(x, x * alpha);
  const bool is_moderate = alpha > 0x1p-20F && alpha < 0x1p20F;
  return is_moderate ? divide_by_one_to_two(gate.numerator, gate.denominator)
                     : gate.numerator / gate.denominator;
}

// x / 2 * (1 + tanh(u)) is x * sigmoid(2 u).
WAVECAST_FN Floats gelu_tanh(Floats x) {
  const GateFraction gate =
      gate_fraction(x, x * multiply_add(x * x, 0x1.2444f2p-4F, 0x1.988454p+0F));
  return divide_by_one_to_two(gate.numerator, gate.denominator);
}

}  // namespace wavecast::stages

#endif
