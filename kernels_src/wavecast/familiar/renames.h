// Renames each familiar name that a vendor's built-in header also defines, so that wavecast's
// definition and the user's later uses of it do not clash with the vendor's.
#ifndef WAVECAST_FAMILIAR_RENAMES_H
#define WAVECAST_FAMILIAR_RENAMES_H

// HIP's indices and types.
#ifndef __CUDACC_RTC__
#define threadIdx wavecast_threadIdx
#define blockIdx wavecast_blockIdx
#define blockDim wavecast_blockDim
#define gridDim wavecast_gridDim
#define __half wavecast___half
#define __half2 wavecast___half2
#define half wavecast_half
#define half2 wavecast_half2
#define hip_bfloat16 wavecast_hip_bfloat16
#define __hip_bfloat16 wavecast___hip_bfloat16
#define __hip_bfloat162 wavecast___hip_bfloat162
#endif

// Functions with no parameter of those types, which overloading could not tell from the vendor's.
#define __hadd wavecast___hadd
#define __float2half wavecast___float2half
#define __double2half wavecast___double2half
#define __float2half_rn wavecast___float2half_rn
#define __float2half_rz wavecast___float2half_rz
#define __float2half_rd wavecast___float2half_rd
#define __float2half_ru wavecast___float2half_ru
#define __int2half_rn wavecast___int2half_rn
#define __int2half_rz wavecast___int2half_rz
#define __int2half_rd wavecast___int2half_rd
#define __int2half_ru wavecast___int2half_ru
#define __uint2half_rn wavecast___uint2half_rn
#define __uint2half_rz wavecast___uint2half_rz
#define __uint2half_rd wavecast___uint2half_rd
#define __uint2half_ru wavecast___uint2half_ru
#define __ll2half_rn wavecast___ll2half_rn
#define __ll2half_rz wavecast___ll2half_rz
#define __ll2half_rd wavecast___ll2half_rd
#define __ll2half_ru wavecast___ll2half_ru
#define __ull2half_rn wavecast___ull2half_rn
#define __ull2half_rz wavecast___ull2half_rz
#define __ull2half_rd wavecast___ull2half_rd
#define __ull2half_ru wavecast___ull2half_ru
#define __ushort_as_half wavecast___ushort_as_half
#define __short_as_half wavecast___short_as_half
#define __float2half2_rn wavecast___float2half2_rn
#define __floats2half2_rn wavecast___floats2half2_rn
#define __float22half2_rn wavecast___float22half2_rn
#define make_half2 wavecast_make_half2
#define __float2bfloat16 wavecast___float2bfloat16
#define __double2bfloat16 wavecast___double2bfloat16
#define __float2bfloat162_rn wavecast___float2bfloat162_rn
#define __floats2bfloat162_rn wavecast___floats2bfloat162_rn
#define __float22bfloat162_rn wavecast___float22bfloat162_rn
#define __ushort_as_bfloat16 wavecast___ushort_as_bfloat16
#define __short_as_bfloat16 wavecast___short_as_bfloat16

// f32.
#define nearbyintf wavecast_nearbyintf
#define copysignf wavecast_copysignf
#define __saturatef wavecast___saturatef
#define __float2int_rn wavecast___float2int_rn
#define __float2int_rz wavecast___float2int_rz
#define __float2int_rd wavecast___float2int_rd
#define __float2int_ru wavecast___float2int_ru
#define __int2float_rn wavecast___int2float_rn
#define __int2float_rz wavecast___int2float_rz
#define __int2float_rd wavecast___int2float_rd
#define __int2float_ru wavecast___int2float_ru
#define expf wavecast_expf
#define exp2f wavecast_exp2f
#define exp10f wavecast_exp10f
#define logf wavecast_logf
#define log2f wavecast_log2f
#define log10f wavecast_log10f
#define sinf wavecast_sinf
#define cosf wavecast_cosf
#define tanhf wavecast_tanhf
#define erff wavecast_erff
#define sqrtf wavecast_sqrtf
#define rsqrtf wavecast_rsqrtf
#define floorf wavecast_floorf
#define ceilf wavecast_ceilf
#define truncf wavecast_truncf
#define rintf wavecast_rintf
#define roundf wavecast_roundf
#define fabsf wavecast_fabsf
#define fmaxf wavecast_fmaxf
#define fminf wavecast_fminf
#define fmaf wavecast_fmaf
#define __expf wavecast___expf
#define __logf wavecast___logf
#define __log2f wavecast___log2f
#define __sinf wavecast___sinf
#define __cosf wavecast___cosf
#define __fdividef wavecast___fdividef
#define __frcp_rn wavecast___frcp_rn
#define __fsqrt_rn wavecast___fsqrt_rn
#define __fadd_rn wavecast___fadd_rn
#define __fsub_rn wavecast___fsub_rn
#define __fmul_rn wavecast___fmul_rn
#define __fdiv_rn wavecast___fdiv_rn
#define __fmaf_rn wavecast___fmaf_rn

// Warps and memory.
#define warpSize wavecast_warpSize
#define __ballot_sync wavecast___ballot_sync
#define __any_sync wavecast___any_sync
#define __all_sync wavecast___all_sync
#define __syncwarp wavecast___syncwarp
#define __shfl wavecast___shfl
#define __shfl_sync wavecast___shfl_sync
#define __shfl_up wavecast___shfl_up
#define __shfl_up_sync wavecast___shfl_up_sync
#define __shfl_down wavecast___shfl_down
#define __shfl_down_sync wavecast___shfl_down_sync
#define __shfl_xor wavecast___shfl_xor
#define __shfl_xor_sync wavecast___shfl_xor_sync
#define atomicAdd wavecast_atomicAdd
#define atomicSub wavecast_atomicSub
#define atomicMin wavecast_atomicMin
#define atomicMax wavecast_atomicMax
#define atomicExch wavecast_atomicExch
#define atomicCAS wavecast_atomicCAS
#define atomicAnd wavecast_atomicAnd
#define atomicOr wavecast_atomicOr
#define atomicXor wavecast_atomicXor
#define __ldg wavecast___ldg
#define __ldca wavecast___ldca
#define __ldcg wavecast___ldcg
#define __stwb wavecast___stwb
#define __stcg wavecast___stcg
#define __stwt wavecast___stwt
#define __stcs wavecast___stcs

#endif
