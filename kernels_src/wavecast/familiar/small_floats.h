// The types and conversions of CUDA's and HIP's fp8 and fp4 headers. Where the vendors differ, as
// for Inf and NaN, the results are CUDA's.
#ifndef WAVECAST_FAMILIAR_SMALL_FLOATS_H
#define WAVECAST_FAMILIAR_SMALL_FLOATS_H

#include "wavecast/entry.h"
#include "wavecast/familiar.h"
#include "wavecast/familiar/raw.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, performance-enum-size)
// A vendor's built-in header may have these already.
#ifdef __CUDACC_RTC__
#define cudaRoundMode wavecast_cudaRoundMode
#define cudaRoundNearest wavecast_cudaRoundNearest
#define cudaRoundZero wavecast_cudaRoundZero
#define cudaRoundPosInf wavecast_cudaRoundPosInf
#define cudaRoundMinInf wavecast_cudaRoundMinInf
#endif
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };
enum hipRoundMode { hipRoundNearest, hipRoundZero, hipRoundPosInf, hipRoundMinInf };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __nv_fp4_interpretation_t { __NV_E2M1 };
enum __hip_fp4_interpretation_t { __HIP_E2M1 };

// NOLINTBEGIN(modernize-macro-to-enum): kernels test these with #if.
#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1
// NOLINTEND(modernize-macro-to-enum)

namespace wavecast::familiar {

// The code of a number, or the codes of a pair with x in the low bits.
template <class Small, Round Mode, bool Saturate, class Value>
WAVECAST_FN u32 narrow_codes(Value value) {
  constexpr bool kIsSpecial = kIsSame<Small, e2m1> || kIsSame<Small, e8m0>;
  if constexpr (kIsSpecial && Lanes<Value>::kCount == 2) {
    return narrow_codes<Small, Mode, Saturate>(value.x) |
           narrow_codes<Small, Mode, Saturate>(value.y) << Lanes<Small>::kBits;
  } else if constexpr (kIsSame<Small, e2m1>) {
    constexpr u32 kLargest = 7;
    return wavecast::isnan(value) ? kLargest : convert<Small, Mode>(value).bits;
  } else if constexpr (kIsSame<Small, e8m0>) {
    // The sign is ignored, and only overflow can give NaN.
    const double size = math::magnitude_of(convert<double>(value));
    return convert<Small, Mode, Saturate>(size < 0x1p-127 ? 0x1p-127 : size).bits;
  } else {
    return Lanes<Like<Value, Small>>::pack(convert<Small, Mode, Saturate>(value)).words[0];
  }
}

template <class Small, class Wide>
WAVECAST_FN Wide widen_codes(u32 codes) {
  using Smalls = Lanes<Like<Wide, Small>>;
  return convert<typename Lanes<Wide>::Element>(
      Smalls::unpack({{codes & kLowMask<Smalls::kBits * Smalls::kCount>}}));
}

// The functions below take the vendors' enums, whose values are the same.

template <class Use>
WAVECAST_FN auto with_fp8_format(int format, Use use) {
  return format == __HIP_E4M3        ? use(e4m3fn{})
         : format == __HIP_E5M2      ? use(e5m2{})
         : format == __HIP_E4M3_FNUZ ? use(e4m3fnuz{})
                                     : use(e5m2fnuz{});
}

template <class Value>
WAVECAST_FN u32 to_fp8(Value value, int saturation, int format) {
  return with_fp8_format(format, [&](auto small) WAVECAST_INLINE {
    return saturation == __NV_SATFINITE
               ? narrow_codes<decltype(small), Round::nearest_even, true>(value)
               : narrow_codes<decltype(small), Round::nearest_even, false>(value);
  });
}

template <class Wide>
WAVECAST_FN Wide from_fp8(u32 codes, int format) {
  return with_fp8_format(format, [&](auto small) WAVECAST_INLINE {
    return widen_codes<decltype(small), Wide>(codes);
  });
}

template <class Value>
WAVECAST_FN u32 to_fp4(Value value, int rounding) {
  return rounding == cudaRoundNearest  ? narrow_codes<e2m1, Round::nearest_even, true>(value)
         : rounding == cudaRoundZero   ? narrow_codes<e2m1, Round::toward_zero, true>(value)
         : rounding == cudaRoundPosInf ? narrow_codes<e2m1, Round::up, true>(value)
                                       : narrow_codes<e2m1, Round::down, true>(value);
}

// CUDA defines only rounding up and toward zero.
template <class Value>
WAVECAST_FN u32 to_e8m0(Value value, int saturation, int rounding) {
  if (saturation == __NV_SATFINITE) {
    return rounding == cudaRoundPosInf ? narrow_codes<e8m0, Round::up, true>(value)
                                       : narrow_codes<e8m0, Round::toward_zero, true>(value);
  }
  return rounding == cudaRoundPosInf ? narrow_codes<e8m0, Round::up, false>(value)
                                     : narrow_codes<e8m0, Round::toward_zero, false>(value);
}

// One, two or four codes. The constructors saturate.
template <class Small, int Count>
struct SmallFloats {
  static constexpr Round kMode = kIsSame<Small, e8m0> ? Round::up : Round::nearest_even;
  static constexpr int kPairBits = 2 * Lanes<Small>::kBits;
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;
  static constexpr __hip_fp8_interpretation_t __default_interpret =
      kIsSame<Small, e4m3fnuz>   ? __HIP_E4M3_FNUZ
      : kIsSame<Small, e5m2fnuz> ? __HIP_E5M2_FNUZ
      : kIsSame<Small, e5m2>     ? __HIP_E5M2
                                 : __HIP_E4M3;

  Storage<Count * Lanes<Small>::kBits> __x;

 protected:
  template <class Value>
  static WAVECAST_FN u32 encode(Value value) {
    return narrow_codes<Small, kMode, true>(value);
  }
  template <class Real>
  static WAVECAST_FN u32 encode(Real low, Real high) {
    return encode(pair_of(low, high));
  }
};

template <class Small>
struct OneSmall : SmallFloats<Small, 1> {
  OneSmall() = default;
  template <class Value, typename Require<Lanes<Value>::kCount == 1>::Type = 0>
  WAVECAST_FN OneSmall(Value value) {
    this->__x = this->encode(value);
  }

  WAVECAST_FN operator float() const { return widen_codes<Small, float>(this->__x); }
  WAVECAST_FN explicit operator f16() const { return widen_codes<Small, f16>(this->__x); }
  WAVECAST_FN explicit operator bf16() const { return widen_codes<Small, bf16>(this->__x); }
  template <class Integer, class = typename Lanes<Integer>::Element,
            typename Require<!__is_class(Integer) && !math::kIsReal<Integer>>::Type = 0>
  WAVECAST_FN explicit operator Integer() const {
    return widen_codes<Small, Integer>(this->__x);
  }
};

template <class Small>
struct TwoSmalls : SmallFloats<Small, 2> {
  TwoSmalls() = default;
  WAVECAST_FN TwoSmalls(float2 pair) { this->__x = this->encode(pair.x, pair.y); }
  WAVECAST_FN TwoSmalls(double2 pair) { this->__x = this->encode(pair.x, pair.y); }
  template <class Half>
  WAVECAST_FN TwoSmalls(Pair<Half> pair) {
    this->__x = this->encode(pair);
  }

  WAVECAST_FN operator f16x2() const { return widen_codes<Small, f16x2>(this->__x); }
  WAVECAST_FN operator bf16x2() const { return widen_codes<Small, bf16x2>(this->__x); }
  WAVECAST_FN operator float2() const {
    const auto pair = widen_codes<Small, f32x2>(this->__x);
    return make_float2(pair.x, pair.y);
  }
};

template <class Small>
struct FourSmalls : SmallFloats<Small, 4> {
  FourSmalls() = default;
  WAVECAST_FN FourSmalls(float4 all) : FourSmalls(f32x2{all.x, all.y}, f32x2{all.z, all.w}) {}
  template <class Real>
  WAVECAST_FN FourSmalls(Pair<Real> low, Pair<Real> high) {
    this->__x = this->encode(low) | this->encode(high) << this->kPairBits;
  }

  WAVECAST_FN operator float4() const {
    const auto low = widen_codes<Small, f32x2>(this->__x);
    const auto high = widen_codes<Small, f32x2>(this->__x >> this->kPairBits);
    return make_float4(low.x, low.y, high.x, high.y);
  }
};

}  // namespace wavecast::familiar

// Lets a caller convert a number for a kernel's argument of such a type.
template <class Small>
struct wavecast::FormatOfArgument<wavecast::familiar::OneSmall<Small>> : FormatOfArgument<Small> {};

// clang-format off
#define WAVECAST_TYPES(vendor, bits, suffix, format)                                       \
  using vendor##_fp##bits##_##suffix = wavecast::familiar::OneSmall<wavecast::format>;     \
  using vendor##_fp##bits##x2_##suffix = wavecast::familiar::TwoSmalls<wavecast::format>;  \
  using vendor##_fp##bits##x4_##suffix = wavecast::familiar::FourSmalls<wavecast::format>;

// Defines the conversions from one type. `value` is the argument `x` as a wavecast number or pair.
#define WAVECAST_FROM(vendor, word, Type, count, value)                                         \
  WAVECAST_NAME(vendor##_fp8##count##_storage_t, vendor##_cvt_##word##_to_fp8##count,           \
                (Type x, vendor##_saturation_t saturation, vendor##_fp8_interpretation_t format), \
                wavecast::familiar::to_fp8(value, saturation, format))                          \
  WAVECAST_NAME(vendor##_fp4##count##_storage_t, vendor##_cvt_##word##_to_fp4##count,           \
                (Type x, vendor##_fp4_interpretation_t, int rounding),                          \
                wavecast::familiar::to_fp4(value, rounding))

#define WAVECAST_TO_HALVES(vendor, count, word, Bits, Wide)                                     \
  WAVECAST_NAME(wavecast::familiar::Bits<__half>, vendor##_cvt_fp8##count##_to_##word,           \
                (vendor##_fp8##count##_storage_t x, vendor##_fp8_interpretation_t format),      \
                wavecast::familiar::from_fp8<Wide>(x, format))                                  \
  WAVECAST_NAME(wavecast::familiar::Bits<__half>, vendor##_cvt_fp4##count##_to_##word,           \
                (vendor##_fp4##count##_storage_t x, vendor##_fp4_interpretation_t),             \
                wavecast::familiar::widen_codes<wavecast::e2m1, Wide>(x))

#define WAVECAST_VENDOR(vendor)                                                                 \
  using vendor##_fp8_storage_t = wavecast::u8;                                                  \
  using vendor##_fp8x2_storage_t = wavecast::u16;                                               \
  using vendor##_fp8x4_storage_t = wavecast::u32;                                               \
  using vendor##_fp4_storage_t = wavecast::u8;                                                  \
  using vendor##_fp4x2_storage_t = wavecast::u8;                                                \
  using vendor##_fp4x4_storage_t = wavecast::u16;                                               \
  WAVECAST_TYPES(vendor, 8, e4m3, e4m3fn)                                                       \
  WAVECAST_TYPES(vendor, 8, e5m2, e5m2)                                                         \
  WAVECAST_TYPES(vendor, 4, e2m1, e2m1)                                                         \
  WAVECAST_FROM(vendor, float, float, , x)                                                      \
  WAVECAST_FROM(vendor, double, double, , x)                                                    \
  WAVECAST_FROM(vendor, halfraw, __half, , x)                                                   \
  WAVECAST_FROM(vendor, bfloat16raw, __nv_bfloat16, , x)                                        \
  WAVECAST_FROM(vendor, float2, float2, x2, wavecast::pair_of<float>(x.x, x.y))                 \
  WAVECAST_FROM(vendor, double2, double2, x2, wavecast::pair_of<double>(x.x, x.y))              \
  WAVECAST_FROM(vendor, halfraw2, __half2, x2, x)                                               \
  WAVECAST_FROM(vendor, bfloat16raw2, __nv_bfloat162, x2, x)                                    \
  WAVECAST_TO_HALVES(vendor, , halfraw, Raw, __half)                                            \
  WAVECAST_TO_HALVES(vendor, x2, halfraw2, RawPair, __half2)

WAVECAST_VENDOR(__nv)
WAVECAST_VENDOR(__hip)
WAVECAST_TYPES(__nv, 8, e8m0, e8m0)
WAVECAST_TYPES(__hip, 8, e4m3_fnuz, e4m3fnuz)
WAVECAST_TYPES(__hip, 8, e5m2_fnuz, e5m2fnuz)

#define WAVECAST_TO_E8M0(word, Type, count, value)                                  \
  WAVECAST_NAME(__nv_fp8##count##_storage_t, __nv_cvt_##word##_to_e8m0##count,      \
                (Type x, __nv_saturation_t saturation, cudaRoundMode rounding),     \
                wavecast::familiar::to_e8m0(value, saturation, rounding))
WAVECAST_TO_E8M0(float, float, , x)
WAVECAST_TO_E8M0(double, double, , x)
WAVECAST_TO_E8M0(bfloat16raw, __nv_bfloat16, , x)
WAVECAST_TO_E8M0(float2, float2, x2, wavecast::pair_of<float>(x.x, x.y))
WAVECAST_TO_E8M0(double2, double2, x2, wavecast::pair_of<double>(x.x, x.y))
WAVECAST_TO_E8M0(bfloat162raw, __nv_bfloat162, x2, x)
WAVECAST_NAME(wavecast::familiar::Raw<__nv_bfloat16>, __nv_cvt_e8m0_to_bf16raw, (wavecast::u8 x),
              wavecast::familiar::widen_codes<wavecast::e8m0, __nv_bfloat16>(x))
WAVECAST_NAME(wavecast::familiar::RawPair<__nv_bfloat16>, __nv_cvt_e8m0x2_to_bf162raw, (wavecast::u16 x),
              wavecast::familiar::widen_codes<wavecast::e8m0, __nv_bfloat162>(x))
// clang-format on

#undef WAVECAST_TO_E8M0
#undef WAVECAST_VENDOR
#undef WAVECAST_TO_HALVES
#undef WAVECAST_FROM
#undef WAVECAST_TYPES
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, performance-enum-size)

#endif
