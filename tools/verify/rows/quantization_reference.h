// quantize and dequantize, written plainly from docs/quantization.md.
#pragma once

#include "tools/verify/rows/problem.h"

namespace wavecast::verify::rows {

// The shape of the scales for a tensor of that shape, in the spec's scale layout.
Shape scale_shape(const runtime::Spec& spec, const Shape& shape);

// Quantises `x` as the spec says. For a fused spec, `x` is the result of the unfused op.
Expectations expect_quantized(const runtime::Spec& spec, const Problem& problem,
                              const CodeArray& x);

// The dequantised values in f32, before they are rounded to the output's format.
std::vector<float> dequantized(const runtime::Spec& spec, const Problem& problem);

}  // namespace wavecast::verify::rows
