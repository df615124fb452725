// Evaluates a math function on packs, and rounds the result once to any format. The work is done in
// f32, and is repeated in f64 for the few lanes whose f32 result is too near a rounding boundary.
#ifndef WAVECAST_EVALUATE_H
#define WAVECAST_EVALUATE_H

#include "wavecast/convert_lanes.h"
#include "wavecast/math/function.h"

namespace wavecast::math {

template <int N>
WAVECAST_FN float lane_of(const Pack<32, N>& pack, int lane) {
  return bit_cast<float>(pack.get(lane));
}

// As lane_of, for a `lane` that is not a constant. Indexing would move a GPU's pack to scratch
// memory.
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

// Whether some number less than Ulps ulps from `estimate` rounds to To differently from it. Every
// rounding boundary of To is an f32, so with Ulps = 1 that happens only on a boundary itself.
template <Dtype To, Round R, u32 Ulps>
WAVECAST_FN bool near_boundary(float estimate) {
  using T = Traits<To>;
  constexpr u32 kFraction = kLowMask<23 - T::kMantissaBits>;
  constexpr bool kNearest = R == Round::nearest_even || R == Round::nearest_away;
  constexpr u32 kBoundary = kNearest ? kFraction / 2 + 1 : 0;
  if constexpr (T::kExponentBits < 8) {
    // To's subnormals have the same spacing as its first normal binade, so adding the smallest
    // normal number lets the same bit test serve them.
    const auto first_normal = bit_cast<float>(kPowerOfTwo<Dtype::f32, 1 - T::kBias>);
    estimate = magnitude_of(estimate);
    estimate += estimate < first_normal ? first_normal : 0;
  }
  return ((bits_of(estimate) - kBoundary + (Ulps - 1)) & kFraction) <= 2 * (Ulps - 1);
}

// Whether x is 0 or from 2^-50 to 2^50, so that products and their rounding errors neither overflow
// nor underflow in f32.
WAVECAST_FN bool is_moderate(float x) {
  const u32 magnitude = bits_of(magnitude_of(x));
  return magnitude == 0 || magnitude - kPowerOfTwo<Dtype::f32, -50> < (100U << 23);
}

// Decides at compile time how much precision a function needs, for given formats and rounding mode.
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

  static constexpr bool nearest_f32_suffices() {
    if constexpr (Function::kKind == Kind::arithmetic) {
      // An f32 has at least 2 p + 2 bits for these formats' p, so rounding the nearest f32 again
      // gives the correctly rounded result (Figueroa, 1995).
      return kNearestF32 ||
             (From == To && !kWideInput && R == Round::nearest_even && !Function::kIsFused);
    } else {
      return Function::kKind == Kind::exact;
    }
  }

  struct Estimate {
    float value;  // rounds to To as the exact result does, unless needs_retry
    bool needs_retry;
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
    } else if constexpr (nearest_f32_suffices()) {
      return {Function::at(x...), false};
    } else {
      return {Function::template odd<R>(x...),
              Traits<From>::kExponentBits == 8 && !(is_moderate(x) && ...)};
    }
  }

  // For each lane, an f32 that rounds to To as the exact result does. Lanes that need a retry are
  // evaluated in f64 one at a time, and rounded to odd so that the second rounding is harmless.
  template <Path P, int N, class... Packs>
  static WAVECAST_FN Pack<32, N> in_f32(const Packs&... x) {
    static_assert(N <= 32);
    Pack<32, N> result{};
    u32 retries = 0;
    for_lanes<N>([&](int i) WAVECAST_INLINE {
      const Estimate lane = estimate(lane_of(x, i)...);
      result.set(i, bits_of(lane.value));
      retries |= u32{lane.needs_retry} << i;
    });
    if constexpr (Function::kKind != Kind::exact) {
      while (__builtin_expect(retries != 0, 0)) {
        const int lane = N == 1 ? 0 : 63 - static_cast<int>(leading_zeros(retries));
        retries = N == 1 ? 0 : retries ^ (1U << lane);
        constexpr Round kFirst = To == Dtype::f32 ? R : Round::odd;
        const u32 code = convert_code<Dtype::f64, Dtype::f32, kFirst, false, P>(
            bits_of(in_f64<Function, R>(widen(find_lane(x, lane))...)));
        Pack<32, N> patched{};
        for_lanes<N>([&](int i)
                         WAVECAST_INLINE { patched.set(i, i == lane ? code : result.get(i)); });
        result = patched;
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

// From and To are floats of up to 32 bits, except that a Kind::exact function may have any To.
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
