#pragma once

#include "runtime/op.h"

namespace wavecast::runtime::to_fnuz {

extern const Op kOp;

}  // namespace wavecast::runtime::to_fnuz
