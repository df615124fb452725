// The row ops, and all that one needs to declare itself.
#pragma once

#include "runtime/ops/rows/declarations.h"
#include "runtime/ops/rows/plan.h"
#include "runtime/ops/rows/stages.h"

namespace wavecast::runtime::rows {

extern const Op kQuantize;
extern const Op kDequantize;
extern const Op kRmsNorm;
extern const Op kLayerNorm;
extern const Op kSoftmax;
extern const Op kLogSoftmax;
extern const Op kSiluMul;
extern const Op kGeluMul;
extern const Op kReduce;

}  // namespace wavecast::runtime::rows
