// For clang-tidy: uses each part of the device headers once. A target header is included first.
#include "wavecast/evaluate.h"
#include "wavecast/math/logic.h"
#include "wavecast/ops/elementwise.h"

namespace wavecast {

template <Dtype From, Dtype To, Round R, bool Saturate>
struct Cast {
  static constexpr bool kIsStochastic = R == Round::stochastic;
  static constexpr int kScalars = 1;
  template <int N>
  static WAVECAST_FN auto run(const float* /*scalars*/, RandomStream random,
                              const Pack<Traits<From>::kBits, N>& x) {
    return convert_pack<From, To, R, Saturate, Path::native>(x, random);
  }
};

template <Dtype From, Dtype To, Round R = Round::nearest_even, bool Saturate = true>
using Op =
    Elementwise<Cast<From, To, R, Saturate>, 32, Operand<1, Traits<To>::kBits, Traits<To>::kBits>,
                Operand<0, Traits<From>::kBits, Traits<From>::kBits>>;
using Args = ContiguousArgs<1>;

WAVECAST_KERNEL(to_fp8, Args, Op<Dtype::f16, Dtype::e5m2, Round::nearest_even, false>::contiguous)
WAVECAST_KERNEL(to_fp4, Args, Op<Dtype::e3m2, Dtype::e2m1>::contiguous)
WAVECAST_KERNEL(to_fp6, StridedArgs<1>, Op<Dtype::e4m3fnuz, Dtype::e2m3>::strided)
WAVECAST_KERNEL(to_scale, Args, Op<Dtype::i64, Dtype::e8m0, Round::stochastic>::contiguous)
WAVECAST_KERNEL(to_integer, Args, Op<Dtype::e8m0, Dtype::i8>::contiguous)
WAVECAST_KERNEL(to_long, Args, Op<Dtype::f64, Dtype::i64, Round::up>::contiguous)

}  // namespace wavecast

#if WAVECAST_WARP_SIZE > 0
#include "wavecast/entry.h"
#include "wavecast/familiar.h"

__global__ void library(half2* x, float* y) {
  // NOLINTNEXTLINE(readability-static-accessed-through-instance)
  const half2 pair = __shfl_xor_sync(~0U, __ldcg(x + threadIdx.x), 1);
  atomicAdd(x, wavecast::block_sum(h2sin(pair) * h2log10(pair)));
  __stcs(y, wavecast::gelu(tanhf(rsqrtf(*y))) +
                wavecast::fma<wavecast::Round::up>(pair.x, pair.y, pair.x));
}
WAVECAST_ENTRY(library)
#endif
