// Packs of f32, and the ways to fold them. A target header comes first.
#ifndef WAVECAST_ROWS_LANES_H
#define WAVECAST_ROWS_LANES_H

#include "wavecast/convert_lanes.h"
#include "wavecast/math/real.h"
#include "wavecast/rows/args.h"

namespace wavecast::rowwise {

constexpr int kLanes = WAVECAST_WARP_SIZE == 0 ? kCpuLanes : kGpuLanes;
constexpr int kColumnPacks = WAVECAST_WARP_SIZE == 0 ? kCpuColumns / kCpuLanes : 1;
constexpr float kLargestFloat = 0x1.FFFFFEp127F;

using Floats = Pack<32, kLanes>;
using math::bits_of;

WAVECAST_FN float as_float(u32 bits) { return bit_cast<float>(bits); }
WAVECAST_FN u32 bits_of(u32 bits) { return bits; }

WAVECAST_FN float value_of(ScalarArg scalar) {
  return scalar.pointer != nullptr ? *in_global_memory(scalar.pointer) : scalar.value;
}

// `function` takes floats, and gives a float or a code.
template <class Function, int N, class... Rest>
WAVECAST_FN Pack<32, N> each(Function function, const Pack<32, N>& first, const Rest&... rest) {
  Pack<32, N> result{};
  for_lanes<N>([&](int i) WAVECAST_INLINE {
    result.set(i, bits_of(function(as_float(first.get(i)), as_float(rest.get(i))...)));
  });
  return result;
}

WAVECAST_FN Floats times(const Floats& x, float factor) {
  return each([&](float a) WAVECAST_INLINE { return a * factor; }, x);
}

WAVECAST_FN Floats times(const Floats& x, const Floats& y) {
  return each([](float a, float b) WAVECAST_INLINE { return a * b; }, x, y);
}

WAVECAST_FN Floats plus(const Floats& x, float term) {
  return each([&](float a) WAVECAST_INLINE { return a + term; }, x);
}

WAVECAST_FN Floats plus(const Floats& x, const Floats& y) {
  return each([](float a, float b) WAVECAST_INLINE { return a + b; }, x, y);
}

// Each lane of `few`, as many times over as fills a pack.
template <int Few>
WAVECAST_FN Floats stretch(const Pack<32, Few>& few) {
  if constexpr (Few == kLanes) {
    return few;
  } else {
    Floats result{};
    WAVECAST_UNROLL
    for (int i = 0; i < Few; ++i) {
      result.insert(i * (kLanes / Few), repeat<32, kLanes / Few>(few.get(i)));
    }
    return result;
  }
}

// As a cast with its default keys gives them.
template <Dtype To, Path P>
WAVECAST_FN Pack<Traits<To>::kBits, kLanes> nearest_codes(const Floats& x) {
  return convert_lanes<Dtype::f32, To, Round::nearest_even, (Traits<To>::kBits <= 8), P>(x);
}

// Rounds to x's format, if the op is to do so between its steps.
template <class C>
WAVECAST_FN Floats after_step(const Floats& x) {
  if constexpr (C::kStepwise) {
    return to_f32<C::kFormats[kX], C::kPath>(nearest_codes<C::kFormats[kX], C::kPath>(x));
  } else {
    return x;
  }
}

// A fold merges codes, and commutes. Merging kIdentity changes nothing.
struct AddFloats {
  static constexpr bool kNeedsOrder = true;
  static constexpr u32 kIdentity = 0x80000000;  // -0
  static WAVECAST_FN u32 merge(u32 a, u32 b) { return bits_of(as_float(a) + as_float(b)); }
};

struct GreatestCode {
  static constexpr bool kNeedsOrder = false;
  static constexpr u32 kIdentity = 0;
  static WAVECAST_FN u32 merge(u32 a, u32 b) { return greater(a, b); }
};

// With a NaN among them, it gives any one of the floats.
struct GreatestFloat {
  static constexpr bool kNeedsOrder = false;
  static constexpr u32 kIdentity = 0xFF800000;  // -Inf
  static WAVECAST_FN u32 merge(u32 a, u32 b) { return bits_of(greater(as_float(a), as_float(b))); }
};

template <class Fold, int N>
WAVECAST_FN Pack<32, N> merge_lanes(const Pack<32, N>& a, const Pack<32, N>& b) {
  Pack<32, N> result{};
  for_lanes<N>([&](int i) WAVECAST_INLINE { result.set(i, Fold::merge(a.get(i), b.get(i))); });
  return result;
}

// Each run of `Run` lanes becomes one, folded in halves.
template <class Fold, int Run, int N>
WAVECAST_FN Pack<32, N / Run> fold_runs(const Pack<32, N>& x) {
  if constexpr (Run == 1) {
    return x;
  } else {
    return fold_runs<Fold, Run / 2>(merge_lanes<Fold>(x.template every_other<Run / 2, 0>(),
                                                      x.template every_other<Run / 2, 1>()));
  }
}

// The lanes from `count` on become `filler`.
WAVECAST_FN Floats fill_after(const Floats& x, int count, u32 filler) {
  if (WAVECAST_WARP_SIZE == 0 && count == kLanes) return x;
  Floats result{};
  for_lanes<kLanes>([&](int i) WAVECAST_INLINE { result.set(i, i < count ? x.get(i) : filler); });
  return result;
}

// Where a pack lies in its row. A *view* is a function from a Place to a pack. It may be called any
// number of times, but just once with kWrites, and never after that: that is when it may store.
template <bool Writes>
struct Place {
  static constexpr bool kWrites = Writes;
  u64 column;
  int lanes;  // that are inside the row; the others hold anything
  int index;  // among the packs that this thread takes of its tile
};

}  // namespace wavecast::rowwise

#endif
