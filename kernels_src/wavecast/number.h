// One type for each format, and conversion between any two. For kernels and for host code.
#ifndef WAVECAST_NUMBER_H
#define WAVECAST_NUMBER_H

#include "wavecast/convert_lanes.h"

namespace wavecast {

// Host code cannot count on the floating-point environment that the native path needs.
#if defined(WAVECAST_PORTABLE) || !defined(WAVECAST_WARP_SIZE)
constexpr Path kPath = Path::portable;
#else
constexpr Path kPath = Path::native;
#endif

template <Dtype D>
struct Number;

// With the integers of types.h, and bool, every format has a type of its name.
using f64 = double;
using f32 = float;
using tf32 = Number<Dtype::tf32>;
using f16 = Number<Dtype::f16>;
using bf16 = Number<Dtype::bf16>;
using e5m2 = Number<Dtype::e5m2>;
using e4m3fn = Number<Dtype::e4m3fn>;
using e4m3fnuz = Number<Dtype::e4m3fnuz>;
using e5m2fnuz = Number<Dtype::e5m2fnuz>;
using e2m3 = Number<Dtype::e2m3>;
using e3m2 = Number<Dtype::e3m2>;
using e2m1 = Number<Dtype::e2m1>;
using e8m0 = Number<Dtype::e8m0>;
using i2 = Number<Dtype::i2>;
using i4 = Number<Dtype::i4>;
using u2 = Number<Dtype::u2>;
using u4 = Number<Dtype::u4>;

// The traits that let one template take a number, a Pair or a Vec: its format, its number of lanes,
// and conversion to and from a Pack. For any other type the struct is empty.
template <class V>
struct Lanes {};

template <class T, Dtype D>
struct OneLane {
  static constexpr Dtype kDtype = D;
  static constexpr int kCount = 1;
  static constexpr int kBits = Traits<D>::kBits;
  using Element = T;
  template <class Other>
  using Of = Other;

  static WAVECAST_FN Code<D> code(T x) { return bit_cast<Storage<kBits>>(x) & kLowMask<kBits>; }
  static WAVECAST_FN T from_code(Code<D> code) {
    return bit_cast<T>(static_cast<Storage<kBits>>(code));
  }
  static WAVECAST_FN Pack<kBits, 1> pack(T x) { return repeat<kBits, 1>(code(x)); }
  static WAVECAST_FN T unpack(const Pack<kBits, 1>& pack) { return from_code(pack.get(0)); }
};

template <Dtype D>
struct Lanes<Number<D>> : OneLane<Number<D>, D> {};

#define WAVECAST_LANES(Type, format) \
  template <>                        \
  struct Lanes<Type> : OneLane<Type, format> {}
WAVECAST_LANES(double, Dtype::f64);
WAVECAST_LANES(float, Dtype::f32);
WAVECAST_LANES(bool, Dtype::boolean);
WAVECAST_LANES(char, static_cast<char>(-1) < 0 ? Dtype::i8 : Dtype::u8);
WAVECAST_LANES(i8, Dtype::i8);
WAVECAST_LANES(i16, Dtype::i16);
WAVECAST_LANES(i32, Dtype::i32);
WAVECAST_LANES(long, Dtype::i64);
WAVECAST_LANES(i64, Dtype::i64);
WAVECAST_LANES(u8, Dtype::u8);
WAVECAST_LANES(u16, Dtype::u16);
WAVECAST_LANES(u32, Dtype::u32);
WAVECAST_LANES(unsigned long, Dtype::u64);
WAVECAST_LANES(u64, Dtype::u64);
#undef WAVECAST_LANES

template <class V>
constexpr Dtype kDtypeOf = Lanes<V>::kDtype;

template <class V>
using TraitsOf = Traits<kDtypeOf<V>>;

// The number, Pair or Vec that has V's lanes and elements of type T. In a signature, it also
// removes the overload for every other V.
template <class V, class T = typename Lanes<V>::Element>
using Like = typename Lanes<V>::template Of<T>;

template <class To>
constexpr Round kDefaultRound = TraitsOf<To>::kIsFloat ? Round::nearest_even : Round::toward_zero;

template <class To, class From = float>
constexpr bool kSaturates =
    TraitsOf<To>::kIsFloat ? TraitsOf<To>::kBits <= 8 : TraitsOf<From>::kIsFloat;

// Each element's exact value, rounded once. Under stochastic rounding, lane i uses random[i].
template <class To, Round R, bool Saturate, class V>
WAVECAST_FN Like<V, To> convert(V x, RandomStream random) {
  return Lanes<Like<V, To>>::unpack(
      convert_lanes<kDtypeOf<V>, kDtypeOf<To>, R, Saturate, kPath>(Lanes<V>::pack(x), random));
}

template <class To, Round R, class V>
WAVECAST_FN Like<V, To> convert(V x, RandomStream random) {
  return convert<To, R, kSaturates<To, V>>(x, random);
}

template <class To, Round R, bool Saturate, class V>
WAVECAST_FN Like<V, To> convert(V x) {
  static_assert(R != Round::stochastic, "pass RandomStream::start(seed, index) after the value");
  return convert<To, R, Saturate>(x, RandomStream{});
}

template <class To, Round R = kDefaultRound<To>, class V>
WAVECAST_FN Like<V, To> convert(V x) {
  return convert<To, R, kSaturates<To, V>>(x);
}

template <class T>
constexpr bool kIsNumber = false;
template <Dtype D>
inline constexpr bool kIsNumber<Number<D>> = true;

template <bool Condition>
struct Require {};
template <>
struct Require<true> {
  using Type = int;
};

// A number in a format that C++ lacks. One of fewer than 8 bits lies in the low bits of a byte.
template <Dtype D>
struct Number {
  using Bits = Storage<Traits<D>::kBits>;
  Bits bits;

  Number() = default;

  // From float, double or an integer, as `convert` does by default.
  template <class T, typename Require<kIsSame<Like<T, T>, T> && !kIsNumber<T>>::Type = 0>
  WAVECAST_FN Number(T value) : Number(convert<Number>(value)) {}

  template <Dtype Other>
  WAVECAST_FN explicit Number(Number<Other> value) : Number(convert<Number>(value)) {}

  // Copies from and to volatile shared memory. As templates, they leave the type trivially
  // copyable.
  template <class = void>
  WAVECAST_FN Number(const volatile Number& other) : bits(other.bits) {}
  template <class = void>
  WAVECAST_FN void operator=(
      Number other) volatile {  // NOLINT(misc-unconventional-assign-operator)
    bits = other.bits;
  }

  static WAVECAST_FN Number from_bits(Bits code) { return bit_cast<Number>(code); }
  [[nodiscard]] WAVECAST_FN Bits to_bits() const { return bits; }

  // The conversions to Value and to double are exact.
  using Value = If<Traits<D>::kIsFloat, float, int>;
  WAVECAST_FN operator Value() const { return convert<Value>(*this); }
  template <class T, typename Require<kIsSame<T, Value>>::Type = 0>
  WAVECAST_FN operator T() const volatile {
    return from_bits(bits);
  }
  WAVECAST_FN explicit operator double() const { return convert<double>(*this); }
};

}  // namespace wavecast

#endif
