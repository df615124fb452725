#pragma once

#include "runtime/op.h"
#include "runtime/tensor.h"

namespace wavecast::runtime::cast {

// Indices into kOp.keys.
enum KeyIndex : uint8_t { kFrom, kTo, kRound, kSaturate, kFromPacked, kToPacked, kPortable };

extern const Op kOp;

// The spec that these tensors need, with no rounding or saturation chosen yet.
Spec spec_for(const TensorView& input, const TensorView& output);

// These take partial and normalised specs alike.
Round rounding(const Spec& spec);
bool saturates(const Spec& spec);
int input_bits(const Spec& spec);
int output_bits(const Spec& spec);

}  // namespace wavecast::runtime::cast
