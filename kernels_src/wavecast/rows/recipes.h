// The arithmetic of each quantisation scheme, as docs/quantization.md gives it.
#ifndef WAVECAST_ROWS_RECIPES_H
#define WAVECAST_ROWS_RECIPES_H

#include "wavecast/math/divider.h"
#include "wavecast/rows/lanes.h"

namespace wavecast::rowwise {

// Every recipe has these functions. Elements have an integer `key`, and a group's greatest key
// gives the `code` of its scale. A scale's value gives the `factor` that elements are multiplied
// by, or divided by if kDivides. The factor of a scale that is `fresh` may use the key too.

// Without its sign, and moved up until Inf is the last key. NaN wraps round to below zero's.
struct IgnoringNan {
  static constexpr u32 kZero = 0x00FFFFFF;

  static WAVECAST_FN u32 key(float x) { return (bits_of(x) << 1) + kZero; }
  static WAVECAST_FN float amax(u32 key) {
    return lesser(as_float((greater(key, kZero) - kZero) >> 1), kLargestFloat);
  }
};

template <class C>
struct FloatRecipe : IgnoringNan {
  static constexpr bool kDivides = !C::kReciprocal;
  float upper_bound;

  [[nodiscard]] WAVECAST_FN u32 code(u32 key) const {
    constexpr float kLeast = C::kMinScale > 0x1p-126F ? C::kMinScale : 0x1p-126F;
    const u32 bits = bits_of(lesser(greater(unbounded(key), kLeast), kLargestFloat));
    return C::kPow2 ? lesser((bits + 0x007FFFFF) & 0x7F800000, 0x7F000000U) : bits;
  }

  [[nodiscard]] WAVECAST_FN float factor(float scale) const { return kDivides ? scale : 1 / scale; }

  [[nodiscard]] WAVECAST_FN float fresh(u32 key) const {
    const float scale = as_float(code(key));
    return C::kReciprocalAmax && scale == unbounded(key) ? C::kMax / bounded(key) : factor(scale);
  }

 private:
  [[nodiscard]] WAVECAST_FN float bounded(u32 key) const {
    return greater(lesser(upper_bound, amax(key)), C::kMinAmax);
  }
  [[nodiscard]] WAVECAST_FN float unbounded(u32 key) const {
    return C::kReciprocalMax ? bounded(key) * (1 / C::kMax) : bounded(key) / C::kMax;
  }
};

template <class C>
struct MxRecipe {
  static constexpr bool kDivides = false;
  static constexpr u32 kNan = 255;

  static WAVECAST_FN u32 key(float x) { return bits_of(x) << 1; }

  // M is at least 2, so a subnormal amax gives code 0 as it stands.
  static WAVECAST_FN u32 code(u32 key) {
    const u32 amax = key >> 1;

    u32 result = 0;
    if constexpr (C::kScaleRound == ScaleRound::rceil) {
      const u32 ratio = bits_of(as_float(amax) * (1 / C::kMax));
      result = ratio <= 0x00400000 ? 0 : (ratio + 0x007FFFFF) >> 23;
    } else {
      using T = Traits<C::kFormats[kOut]>;
      constexpr int kMantissaBits = T::kIsFloat ? T::kMantissaBits : T::kMagnitudeBits - 1;
      constexpr u32 kNudge = C::kScaleRound == ScaleRound::floor  ? 0
                             : C::kScaleRound == ScaleRound::ceil ? 0x007FFFFF
                                                                  : 0x00400000 >> kMantissaBits;
      const i32 top = static_cast<i32>(bits_of(C::kMax) >> 23) - 127;
      result = greater(static_cast<i32>((amax + kNudge) >> 23) - top, 0);
    }
    return amax >= 0x7F800000 ? kNan : result;
  }

  // A factor of 0 makes every element 0.
  static WAVECAST_FN float factor(float scale) { return inverse(bits_of(scale) >> 23); }
  static WAVECAST_FN float fresh(u32 key) { return inverse(code(key)); }

 private:
  static WAVECAST_FN float inverse(u32 code) {
    return code == kNan ? 0 : as_float(greater((254 - code) << 23, 0x00400000U));
  }
};

template <class C>
struct Nvfp4Recipe : IgnoringNan {
  static constexpr bool kDivides = false;
  float global;

  static WAVECAST_FN u32 global_code(u32 key) {
    return bits_of(lesser(greater(amax(key) / (C::kMax * 448), 0x1p-120F), kLargestFloat));
  }

  // Only normal numbers come out, so rounding to e4m3fn is a matter of dropping bits.
  [[nodiscard]] WAVECAST_FN u32 code(u32 key) const {
    const u32 bits = bits_of(lesser(greater(amax(key) / C::kMax / global, 0x1p-6F), 448.0F));
    return shift_and_round<Round::nearest_even>(bits - kBias, 20, false, 0);
  }

  [[nodiscard]] WAVECAST_FN float factor(float scale) const { return 1 / global / scale; }
  [[nodiscard]] WAVECAST_FN float fresh(u32 key) const {
    return factor(as_float((code(key) << 20) + kBias));
  }

 private:
  static constexpr u32 kBias = kRebias<Dtype::e4m3fn, Dtype::f32>;
};

// Whether rounding to the result's format treats alike all numbers of a sign under 2^-70.
template <class C>
constexpr bool kIgnoresTiny =
    Traits<C::kFormats[kOut]>::kExponentBits < 8 && C::kRound != Round::down &&
    C::kRound != Round::up && C::kRound != Round::odd;

// The function that scales a pack, whose lanes share the `factors` equally.
template <class C, class Recipe, int Few>
WAVECAST_FN auto scaling_by(const Pack<32, Few>& factors) {
  const auto limited = [](float ratio) WAVECAST_INLINE {
    constexpr float kMax = C::kMax;
    return C::kClamps ? math::limit_to(ratio, kMax) : ratio;
  };
  if constexpr (Recipe::kDivides && Few == 1 && WAVECAST_WARP_SIZE != 0 && kIgnoresTiny<C>) {
    const math::Divider divide(as_float(factors.get(0)));
    return [=](const Floats& x) WAVECAST_INLINE { return each(limited, divide(x)); };
  } else {
    const auto one = [=](float a, float factor) WAVECAST_INLINE {
      if (C::kScheme == Scheme::mx && factor == 0) return 0.0F;
      return limited(Recipe::kDivides ? a / factor : a * factor);
    };
    return [=](const Floats& x) WAVECAST_INLINE { return each(one, x, stretch(factors)); };
  }
}

// The zero point is added to the rounded number, as in ONNX.
template <class C>
WAVECAST_FN auto shifted_codes(const Floats& x, const Floats& zero_points, RandomStream random) {
  using T = Traits<C::kFormats[kOut]>;
  constexpr Dtype kWhole = T::kBits <= 8 ? Dtype::i16 : Dtype::i32;
  const auto whole = convert_lanes<Dtype::f32, kWhole, C::kRound, true, C::kPath>(x, random);
  Pack<T::kBits, kLanes> codes{};
  for_lanes<kLanes>([&](int i) WAVECAST_INLINE {
    const auto zero = static_cast<i32>(as_float(zero_points.get(i)));
    const i32 raised =
        greater(integer_value<kWhole>(whole.get(i)), -static_cast<i32>(T::kSignMask) - zero);
    codes.set(i, (lesser(raised, static_cast<i32>(T::kMax) - zero) + zero) & kLowMask<T::kBits>);
  });
  return codes;
}

}  // namespace wavecast::rowwise

#endif
