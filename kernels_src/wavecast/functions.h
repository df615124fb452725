// The math functions of numbers, pairs and Vecs. For kernels.
#ifndef WAVECAST_FUNCTIONS_H
#define WAVECAST_FUNCTIONS_H

#ifndef WAVECAST_WARP_SIZE
#error "wavecast/functions.h is for kernels: host code has the math op, or wavecast/number.hpp"
#endif

#include "wavecast/arithmetic.h"
#include "wavecast/math/erf.h"
#include "wavecast/math/log.h"
#include "wavecast/math/root.h"
#include "wavecast/math/trig.h"
#include "wavecast/math/whole.h"

namespace wavecast {

WAVECAST_ROUNDED(exp, math::Exp)
WAVECAST_ROUNDED(exp2, math::Exp2)
WAVECAST_ROUNDED(exp10, math::Exp10)
WAVECAST_ROUNDED(log, math::Log)
WAVECAST_ROUNDED(log2, math::Log2)
WAVECAST_ROUNDED(log10, math::Log10)
WAVECAST_ROUNDED(sin, math::Sin)
WAVECAST_ROUNDED(cos, math::Cos)
WAVECAST_ROUNDED(tanh, math::Tanh)
WAVECAST_ROUNDED(erf, math::Erf)
WAVECAST_ROUNDED(sqrt, math::Sqrt)
WAVECAST_ROUNDED(rsqrt, math::Rsqrt)
WAVECAST_ROUNDED(rcp, math::Rcp)
WAVECAST_ROUNDED(sigmoid, math::Sigmoid)
WAVECAST_ROUNDED(silu, math::Silu)
WAVECAST_ROUNDED(gelu, math::Gelu)
WAVECAST_ROUNDED(gelu_tanh, math::GeluTanh)
WAVECAST_EXACT(floor, math::Floor)
WAVECAST_EXACT(ceil, math::Ceil)
WAVECAST_EXACT(trunc, math::Trunc)
WAVECAST_EXACT(rint, math::Rint)
WAVECAST_EXACT(round, math::RoundAway)
WAVECAST_EXACT(relu, math::Relu)

}  // namespace wavecast

#endif
