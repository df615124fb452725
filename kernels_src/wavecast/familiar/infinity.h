// Infinity, as a constant expression.
#ifndef WAVECAST_FAMILIAR_INFINITY_H
#define WAVECAST_FAMILIAR_INFINITY_H

namespace wavecast::familiar {

// NVRTC has no builtin for it, but takes a division by zero as a constant.
#ifdef __CUDACC_RTC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 39
constexpr float kInfinity = 1.0F / 0.0F;
#pragma nv_diagnostic pop
#else
constexpr float kInfinity = __builtin_huge_valf();
#endif

}  // namespace wavecast::familiar

#endif
