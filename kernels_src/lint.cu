// For clang-tidy: uses each part of the device headers once. A target header is included first.
#include "wavecast/ops/cast.h"

namespace wavecast {

template <Dtype From, Dtype To, Round R = Round::nearest_even, bool Saturate = true>
using Op = Cast<From, Traits<From>::kBits, To, Traits<To>::kBits, R, Saturate, Path::native, 32>;

WAVECAST_KERNEL(to_fp8, CastArgs,
                Op<Dtype::f16, Dtype::e5m2, Round::nearest_even, false>::contiguous)
WAVECAST_KERNEL(to_fp4, CastArgs, Op<Dtype::e3m2, Dtype::e2m1>::contiguous)
WAVECAST_KERNEL(to_fp6, StridedCastArgs, Op<Dtype::e4m3fnuz, Dtype::e2m3>::strided)
WAVECAST_KERNEL(to_scale, CastArgs, Op<Dtype::i64, Dtype::e8m0, Round::stochastic>::contiguous)
WAVECAST_KERNEL(to_integer, CastArgs, Op<Dtype::e8m0, Dtype::i8>::contiguous)
WAVECAST_KERNEL(to_long, CastArgs, Op<Dtype::f64, Dtype::i64, Round::up>::contiguous)

}  // namespace wavecast
