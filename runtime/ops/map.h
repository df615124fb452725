#pragma once

#include "runtime/op.h"

namespace wavecast::runtime::map {

extern const Op kOp;

}  // namespace wavecast::runtime::map
