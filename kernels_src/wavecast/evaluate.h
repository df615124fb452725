// A function of packs, rounded once to any format. The work is done in f32 wherever that settles
// the result, and in f64 for the few lanes where it does not.
#ifndef WAVECAST_EVALUATE_H
#define WAVECAST_EVALUATE_H

#include "wavecast/convert_lanes.h"
#include "wavecast/math/function.h"

namespace wavecast::math {

template <int N>
WAVECAST_FN float lane_of(const Pack<32, N>& pack, int lane) {
  return bit_cast<float>(pack.get(lane));
}

// For a lane that is not a constant. Indexing would move a GPU's pack from registers to memory.
template <int N>
WAVECAST_FN float find_lane(const Pack<32, N>& pack, int lane) {
  u32 code = 0;
  for_lanes<N>([&](int i) WAVECAST_INLINE { code |= i == lane ? pack.get(i) : 0; });
  return bit_cast<float>(code);
}

template <class Function, Round R, class... Doubles>
WAVECAST_FN double in_f64(Doubles... x) {
  if constexpr (Function::kKind == Kind::arithmetic) {
    return Function::template odd<R>(x...);
  } else {
    return Function::at(x...);
  }
}

// Whether a number less than Ulps from `estimate` may round to To in another way than it does. The
// boundaries are f32s, so for one ulp only a boundary itself is in doubt.
template <Dtype To, Round R, u32 Ulps>
WAVECAST_FN bool near_boundary(float estimate) {
  using T = Traits<To>;
  constexpr u32 kFraction = kLowMask<23 - T::kMantissaBits>;
  constexpr bool kNearest = R == Round::nearest_even || R == Round::nearest_away;
  constexpr u32 kBoundary = kNearest ? kFraction / 2 + 1 : 0;
  if constexpr (T::kExponentBits < 8) {
    // Subnormals are spaced as the first normal numbers are, so they are moved there.
    const auto first_normal = bit_cast<float>(kPowerOfTwo<Dtype::f32, 1 - T::kBias>);
    estimate = magnitude_of(estimate);
    estimate += estimate < first_normal ? first_normal : 0;
  }
  return ((bits_of(estimate) - kBoundary + (Ulps - 1)) & kFraction) <= 2 * (Ulps - 1);
}

// Whether products and their errors stay clear of f32's limits.
WAVECAST_FN bool is_moderate(float x) {
  const u32 magnitude = bits_of(magnitude_of(x));
  return magnitude == 0 || magnitude - kPowerOfTwo<Dtype::f32, -50> < (100U << 23);
}

template <class Function, Dtype From, Dtype To, Round R>
struct Plan {
  static constexpr bool kWideInput = Traits<From>::kBits > 16;
  static constexpr bool kNearestF32 = To == Dtype::f32 && R == Round::nearest_even;

  static constexpr bool needs_f64() {
    if constexpr (kOnHost || Function::kKind == Kind::exact) {
      return kOnHost;
    } else if constexpr (R == Round::stochastic || To == Dtype::e8m0) {
      return true;
    } else if constexpr (Function::kKind == Kind::arithmetic) {
      return !kNearestF32 && (To == Dtype::f32 || (Function::kIsFused && kWideInput));
    } else {
      return To == Dtype::f32 && !kNearestF32;
    }
  }

  static constexpr bool nearest_f32_will_do() {
    if constexpr (Function::kKind == Kind::arithmetic) {
      // An f32 has over twice these formats' bits, so rounding twice does no harm (Figueroa, 1995).
      return kNearestF32 ||
             (From == To && !kWideInput && R == Round::nearest_even && !Function::kIsFused);
    } else {
      return Function::kKind == Kind::exact;
    }
  }

  struct Estimate {
    float value;  // rounds to To as the exact result does
    bool is_in_doubt;
  };

  template <class... Floats>
  static WAVECAST_FN Estimate estimate(Floats... x) {
    if constexpr (Function::kKind == Kind::approximate) {
      if constexpr (To == Dtype::f32) {
        return {Function::at(x...), !Function::reaches(x...)};
      } else {
        const float value = Rough<Function>::at(x...);
        return {value,
                !Function::reaches(x...) || near_boundary<To, R, Rough<Function>::kUlps>(value)};
      }
    } else if constexpr (nearest_f32_will_do()) {
      return {Function::at(x...), false};
    } else {
      return {Function::template odd<R>(x...),
              Traits<From>::kExponentBits == 8 && !(is_moderate(x) && ...)};
    }
  }

  // The f32s that round to To as the exact results do.
  template <Path P, int N, class... Packs>
  static WAVECAST_FN Pack<32, N> in_f32(const Packs&... x) {
    static_assert(N <= 32);
    Pack<32, N> result{};
    u32 doubts = 0;
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const Estimate lane = estimate(lane_of(x, i)...);
      result.set(i, bits_of(lane.value));
      doubts |= u32{lane.is_in_doubt} << i;
    });
    if constexpr (Function::kKind != Kind::exact) {
      while (__builtin_expect(doubts != 0, 0)) {
        const int lane = N == 1 ? 0 : 63 - static_cast<int>(leading_zeros(doubts));
        doubts = N == 1 ? 0 : doubts ^ (1U << lane);
        constexpr Round kFirst = To == Dtype::f32 ? R : Round::odd;
        const u32 code = convert_code<Dtype::f64, Dtype::f32, kFirst, false, P>(
            bits_of(in_f64<Function, R>(widen(find_lane(x, lane))...)));
        Pack<32, N> settled{};
        for_lanes<N>([&](int i)
                         WAVECAST_INLINE { settled.set(i, i == lane ? code : result.get(i)); });
        result = settled;
      }
    }
    return result;
  }
};

template <class Instruction, int N, class... Packs>
WAVECAST_FN Pack<16, N> run_on_pairs(const Packs&... x) {
  Pack<16, N> result{};
  WAVECAST_UNROLL
  for (int first = 0; first < N; first += 2) {
    result.insert(first, Instruction::run(x.template slice<2>(first)...));
  }
  return result;
}

}  // namespace wavecast::math

namespace wavecast {

// From and To are floats of up to 32 bits, except that an exact function's result may be anything.
template <class Function, Dtype From, Dtype To, Round R, bool Saturate, Path P, int N,
          class... Packs>
WAVECAST_FN Pack<Traits<To>::kBits, N> evaluate(RandomStream random, const Packs&... x) {
  using Plan = math::Plan<Function, From, To, R>;
  using Instruction = math::Packed<Function, From>;
  if constexpr (P == Path::native && Instruction::kLanes > 0 && From == To &&
                R == Round::nearest_even && !Saturate) {
    constexpr int kLanes = kPaddedFor<Instruction, N>;
    return resize<N>(math::run_on_pairs<Instruction, kLanes>(resize<kLanes>(x)...));
  } else if constexpr (Plan::needs_f64()) {
    const auto widen = [](Code<From> code) WAVECAST_INLINE {
      if constexpr (P == Path::native) {
        return math::widen(bit_cast<float>(decode<From>(code)));
      } else {
        return math::pinned(bit_cast<double>(decode<From, Dtype::f64>(code)));
      }
    };
    Pack<Traits<To>::kBits, N> result{};
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const double value = math::in_f64<Function, R>(widen(x.get(i))...);
      result.set(i, convert_code<Dtype::f64, To, R, Saturate, P>(
                        math::bits_of(value), R == Round::stochastic ? random[i] : 0));
    });
    return result;
  } else {
    return convert_lanes<Dtype::f32, To, R, Saturate, P>(
        Plan::template in_f32<P, N>(to_f32<From, P>(x)...), random);
  }
}

// One step of an expression in f32.
template <class Function, Path P, int N, class... Packs>
WAVECAST_FN Pack<32, N> step(const Pack<32, N>& first, const Packs&... rest) {
  return evaluate<Function, Dtype::f32, Dtype::f32, Round::nearest_even, false, P, N>({}, first,
                                                                                      rest...);
}

}  // namespace wavecast

#endif
