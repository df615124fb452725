// The vendors' structs for the bits of f16 and bf16, and a few more names for those formats.
// Names: __half_raw __half2_raw __nv_bfloat16_raw __nv_bfloat162_raw __hip_bfloat16_raw
// Names: __hip_bfloat162_raw __nv_half __nv_half2 nv_half nv_half2 __hadd_rn __hsub_rn __hmul_rn
// Names: __hadd2_rn __hsub2_rn __hmul2_rn __heq2_mask __hne2_mask __hlt2_mask __hle2_mask
// Names: __hgt2_mask __hge2_mask
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_RAW_HALVES_H
#define WAVECAST_FAMILIAR_ON_DEMAND_RAW_HALVES_H

#include "wavecast/familiar/raw.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
namespace wavecast::familiar::raw_halves {

using __half_raw = Raw<f16>;
using __half2_raw = RawPair<f16>;
using __nv_bfloat16_raw = Raw<bf16>;
using __nv_bfloat162_raw = RawPair<bf16>;
using __hip_bfloat16_raw = Raw<bf16>;
using __hip_bfloat162_raw = RawPair<bf16>;
using __nv_half = f16;
using __nv_half2 = f16x2;
using nv_half = f16;
using nv_half2 = f16x2;

// _rn only forbids fusing the operation with another, which wavecast never does.
#define WAVECAST_UNFUSED(single, pair, function)                                 \
  template <Dtype Format>                                                        \
  WAVECAST_FN Number<Format> single(Number<Format> a, Given<Number<Format>> b) { \
    return function(a, b);                                                       \
  }                                                                              \
  template <class Half>                                                          \
  WAVECAST_FN Pair<Half> pair(Pair<Half> a, Given<Pair<Half>> b) {               \
    return function(a, b);                                                       \
  }
WAVECAST_UNFUSED(__hadd_rn, __hadd2_rn, add)
WAVECAST_UNFUSED(__hsub_rn, __hsub2_rn, sub)
WAVECAST_UNFUSED(__hmul_rn, __hmul2_rn, mul)
#undef WAVECAST_UNFUSED

#define WAVECAST_MASK(name, test)                                               \
  template <class Half>                                                         \
  WAVECAST_FN u32 name(Pair<Half> a, Given<Pair<Half>> b) {                     \
    return (test(a.x, b.x) ? 0xFFFFU : 0) | (test(a.y, b.y) ? 0xFFFF0000U : 0); \
  }
WAVECAST_MASK(__heq2_mask, eq)
WAVECAST_MASK(__hne2_mask, ne)
WAVECAST_MASK(__hlt2_mask, lt)
WAVECAST_MASK(__hle2_mask, le)
WAVECAST_MASK(__hgt2_mask, gt)
WAVECAST_MASK(__hge2_mask, ge)
#undef WAVECAST_MASK

}  // namespace wavecast::familiar::raw_halves

using namespace wavecast::familiar::raw_halves;  // NOLINT(google-build-using-namespace)
// NOLINTEND(bugprone-reserved-identifier)

#endif
