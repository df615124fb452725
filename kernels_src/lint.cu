// For clang-tidy: uses each part of the device headers once. A target header is included first.
#include "wavecast/evaluate.h"
#include "wavecast/math/logic.h"
#include "wavecast/math/plain.h"
#include "wavecast/ops/dequantize.h"
#include "wavecast/ops/elementwise.h"
#include "wavecast/ops/gated.h"
#include "wavecast/ops/norm.h"
#include "wavecast/ops/quantize.h"
#include "wavecast/ops/reduce.h"
#include "wavecast/ops/softmax.h"
#include "wavecast/ops/to_fnuz.h"
#if WAVECAST_WARP_SIZE == 0
#include "wavecast/ops/tabulated.h"
#endif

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

#if WAVECAST_WARP_SIZE == 0
WAVECAST_KERNEL(by_table, Args,
                Tabulated<Cast<Dtype::f16, Dtype::bf16, Round::up, false>, 32, Operand<1, 16, 16>,
                          Operand<0, 16, 16>>::contiguous)
#endif
WAVECAST_KERNEL(to_fp8, Args, Op<Dtype::f16, Dtype::e5m2, Round::nearest_even, false>::contiguous)
WAVECAST_KERNEL(to_fp4, Args, Op<Dtype::e3m2, Dtype::e2m1>::contiguous)
WAVECAST_KERNEL(to_fp6, StridedArgs<1>, Op<Dtype::e4m3fnuz, Dtype::e2m3>::strided)
WAVECAST_KERNEL(to_scale, Args, Op<Dtype::i64, Dtype::e8m0, Round::stochastic>::contiguous)
WAVECAST_KERNEL(to_integer, Args, Op<Dtype::e8m0, Dtype::i8>::contiguous)
WAVECAST_KERNEL(to_long, Args, Op<Dtype::f64, Dtype::i64, Round::up>::contiguous)

namespace rowwise {

template <Scheme S, Scales From, int Group, int Totals>
struct Config {
  static constexpr Dtype kFormats[kSlots] = {Dtype::bf16, Dtype::bf16, Dtype::bf16,
                                             Dtype::bf16, Dtype::f32,  Dtype::i8,
                                             Dtype::i8,   Dtype::bf16, Dtype::bf16};
  static constexpr int kBits[kSlots] = {16, 16, 16, 16, 32, 8, 8, 16, 16};
  static constexpr Path kPath = Path::native;
  static constexpr Round kRound = Round::stochastic;
  static constexpr Scheme kScheme = S;
  static constexpr Scales kScales = From;
  static constexpr ScaleRound kScaleRound = ScaleRound::even;
  static constexpr ScaleLayout kScaleLayout = ScaleLayout::row_major;
  static constexpr int kCountBits = 32, kTotals = Totals, kPacks = 4, kGroup = Group, kRun = 16;
  static constexpr bool kSaturate = true, kStepwise = true, kCentres = true, kInterleaved = true,
                        kTakesLog = true, kHasZeroPoint = From == Scales::given, kHasAxis = false,
                        kBlocksRows = false, kMeasuresTensor = S == Scheme::nvfp4,
                        kIsFused = Totals > 0, kClamps = true, kReciprocal = false,
                        kReciprocalMax = true, kReciprocalAmax = false, kPow2 = true;
  static constexpr float kWeightOffset = 1, kAlpha = 2, kLimit = 7, kUpOffset = 1, kMax = 100,
                         kMinAmax = 1, kMinScale = 1;
};

using Token = Config<Scheme::token, Scales::in_pass, 0, 3>;
using Mx = Config<Scheme::mx, Scales::in_pass, 32, 1>;
using Nvfp4 = Config<Scheme::nvfp4, Scales::in_pass, 16, 0>;
using Block = Config<Scheme::block, Scales::measured, 48, 0>;
using Given = Config<Scheme::group, Scales::given, 16, 0>;

WAVECAST_KERNEL(norm, Args, run<Token, Form::general, Norm, Quantizer>)
WAVECAST_KERNEL(gated, Args, run<Mx, Form::ragged, Gated<GeluTanhGate>, Quantizer>)
WAVECAST_KERNEL(nvfp4, Args, run<Nvfp4, Form::aligned, Quantize, Quantizer>)
WAVECAST_KERNEL(block, Args, run<Block, Form::aligned, Quantize, Quantizer>)
WAVECAST_KERNEL(dequantize, Args, run<Given, Form::aligned, Dequantize, Store>)
WAVECAST_KERNEL(softmax, Args, run<Mx, Form::general, Softmax, Store>)
WAVECAST_KERNEL(reduce, Args, run<Mx, Form::columns, Reduce<Summing<true>>, Store>)

}  // namespace rowwise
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
