// For clang-tidy: includes each device header that suits the target, and instantiates the library's
// templates once. The command line includes a target header first.
#define WAVECAST_LANES (WAVECAST_WARP_SIZE == 0 ? 32 : 8)
#include "wavecast/evaluate.h"
#include "wavecast/math/divider.h"
#include "wavecast/math/logic.h"
#include "wavecast/math/plain.h"
#include "wavecast/stages/arithmetic.h"

// clang-format off: as in a generated kernel, the target's packs come before the stages.
#if WAVECAST_WARP_SIZE == 0
#include "wavecast/stages/cpu_packs.h"
#include "wavecast/stages/cpu_reductions.h"
#include "wavecast/stages/tabulated.h"
#include "wavecast/target/x86_small_floats.h"
#else
#include "wavecast/stages/gpu_packs.h"
#include "wavecast/stages/gpu_reductions.h"
#endif
#ifdef __HIP__
#include "wavecast/stages/target/gfx_fp8.h"
#include "wavecast/stages/target/gfx_halves.h"
#endif
#ifdef __gfx950__
#include "wavecast/stages/target/gfx950_fp4.h"
#elif WAVECAST_WARP_SIZE > 0
#include "wavecast/stages/gpu_fp4.h"
#endif
// clang-format on

#include "wavecast/ops/gelu.h"
#include "wavecast/ops/hadamard.h"
#include "wavecast/ops/map.h"
#include "wavecast/ops/map_rows.h"
#include "wavecast/ops/norm.h"
#include "wavecast/ops/quick.h"
#include "wavecast/ops/reduce.h"
#include "wavecast/ops/rope.h"
#include "wavecast/ops/route.h"
#include "wavecast/ops/sigmoid_gates.h"
#include "wavecast/ops/softmax.h"
#include "wavecast/ops/to_fnuz.h"
#include "wavecast/ops/topk.h"
#include "wavecast/stages/amax.h"
#include "wavecast/stages/atomics.h"
#include "wavecast/stages/bf16.h"
#include "wavecast/stages/columns.h"
#include "wavecast/stages/library.h"
#include "wavecast/stages/scale_layouts.h"
#include "wavecast/stages/scale_search.h"
#include "wavecast/stages/scales.h"
#include "wavecast/stages/scatter.h"

namespace wavecast::stages {

template <Dtype From, Dtype To, Round R = Round::nearest_even, bool Saturate = true>
WAVECAST_FN void cast(Row x, Row y, u64 at, u32 count) {
  constexpr int kIn = Traits<From>::kBits;
  constexpr int kOut = Traits<To>::kBits;
  const Codes<kIn> in = can_move_packs<kIn>(x) ? load<kIn>(x, at) : gather<kIn>(x, at, count);
  const auto out = convert_lanes<From, To, R, Saturate, Path::native>(to_pack<kIn>(in), {});
  if constexpr (kOut < 8) {
    scatter_packed<kOut>(y, at, count, from_pack<Codes<kOut>>(out), true, StoreWholeBytes{});
  } else {
    scatter<kOut>(y, at, count, from_pack<Codes<kOut>>(out));
  }
}

[[maybe_unused]] WAVECAST_FN void casts(Row x, Row y, u64 at, u32 count) {
  cast<Dtype::f16, Dtype::e5m2, Round::nearest_even, false>(x, y, at, count);
  cast<Dtype::e3m2, Dtype::e2m1>(x, y, at, count);
  cast<Dtype::e4m3fnuz, Dtype::e2m3>(x, y, at, count);
  cast<Dtype::i64, Dtype::e8m0, Round::stochastic>(x, y, at, count);
  cast<Dtype::e8m0, Dtype::i8>(x, y, at, count);
  cast<Dtype::f64, Dtype::i64, Round::up>(x, y, at, count);
}

}  // namespace wavecast::stages

#undef WAVECAST_LANES
#if WAVECAST_WARP_SIZE > 0
#include "wavecast/entry.h"
#include "wavecast/familiar.h"
#include "wavecast/familiar/array.h"
#include "wavecast/familiar/bit.h"
#include "wavecast/familiar/cooperative_groups.h"
#include "wavecast/familiar/cub.h"
#include "wavecast/familiar/hipcub.h"
#include "wavecast/familiar/limits.h"
#include "wavecast/familiar/on_demand/c_library.h"
#include "wavecast/familiar/on_demand/c_math.h"
#include "wavecast/familiar/on_demand/dot_products.h"
#include "wavecast/familiar/on_demand/macros.h"
#include "wavecast/familiar/on_demand/memory.h"
#include "wavecast/familiar/on_demand/raw_halves.h"
#include "wavecast/familiar/on_demand/scalars.h"
#include "wavecast/familiar/on_demand/votes.h"
#include "wavecast/familiar/small_floats.h"
#include "wavecast/familiar/utility.h"

__global__ void library(half2* x, float* y) {
  // NOLINTNEXTLINE(readability-static-accessed-through-instance)
  const half2 pair = __shfl_xor_sync(~0U, __ldcg(x + threadIdx.x), 1);
  atomicAdd(x, wavecast::block_sum(h2sin(pair) * h2log10(pair)));
  __stcs(y, wavecast::gelu(tanhf(rsqrtf(*y))) +
                wavecast::fma<wavecast::Round::up>(pair.x, pair.y, pair.x));
}
WAVECAST_ENTRY(library)
#endif
