// quantize and dequantize, written plainly from docs/quantization.md.
#pragma once

#include "tools/verify/rows/problem.h"

namespace wavecast::verify::rows {

// Of the scales for values of that shape, in the spec's layout.
Shape scale_shape(const runtime::Spec& spec, const Shape& shape);

// The spec may be that of a fused op, whose result is `x`.
Expectations expect_quantized(const runtime::Spec& spec, const Problem& problem, const Array& x);

// In f32, before the last rounding.
std::vector<float> dequantized(const runtime::Spec& spec, const Problem& problem);

}  // namespace wavecast::verify::rows
