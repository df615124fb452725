// The number formats. One descriptor each drives every conversion, on the host and on the device.
#ifndef WAVECAST_FORMAT_H
#define WAVECAST_FORMAT_H

#include "wavecast/types.h"

namespace wavecast {

// In the order of kFormats and of the C API. New formats go last.
// clang-format off
enum class Dtype : u8 {
  f64, f32, tf32, f16, bf16, e5m2, e4m3fn, e4m3fnuz, e5m2fnuz, e2m3, e3m2, e2m1, e8m0,
  i2, i4, i8, i16, i32, i64, u2, u4, u8, u16, u32, u64, boolean,
};
// clang-format on

enum class Encoding : u8 {
  ieee,      // the top exponent holds Inf and the NaNs
  fn,        // no Inf; NaN is S.11..1
  fnuz,      // no Inf and no -0; NaN is the code that -0 would have
  finite,    // every code is a number
  exponent,  // a power of two with no sign and no zero; NaN is all ones
  signed_integer,
  unsigned_integer,
  boolean,
};

struct Format {
  const char* name;
  Encoding encoding;
  int bits;  // of one element in memory, when packed
  int exponent_bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
};

constexpr Format kFormats[] = {
    {"f64", Encoding::ieee, 64, 11, 52, 1023},  {"f32", Encoding::ieee, 32, 8, 23, 127},
    {"tf32", Encoding::ieee, 32, 8, 10, 127},  // an f32 whose low 13 bits are zero
    {"f16", Encoding::ieee, 16, 5, 10, 15},     {"bf16", Encoding::ieee, 16, 8, 7, 127},
    {"e5m2", Encoding::ieee, 8, 5, 2, 15},      // max 57344
    {"e4m3fn", Encoding::fn, 8, 4, 3, 7},       // max 448
    {"e4m3fnuz", Encoding::fnuz, 8, 4, 3, 8},   // max 240
    {"e5m2fnuz", Encoding::fnuz, 8, 5, 2, 16},  // max 57344
    {"e2m3", Encoding::finite, 6, 2, 3, 1},     // max 7.5
    {"e3m2", Encoding::finite, 6, 3, 2, 3},     // max 28
    {"e2m1", Encoding::finite, 4, 2, 1, 1},     // max 6
    {"e8m0", Encoding::exponent, 8, 8, 0, 127}, {"i2", Encoding::signed_integer, 2},
    {"i4", Encoding::signed_integer, 4},        {"i8", Encoding::signed_integer, 8},
    {"i16", Encoding::signed_integer, 16},      {"i32", Encoding::signed_integer, 32},
    {"i64", Encoding::signed_integer, 64},      {"u2", Encoding::unsigned_integer, 2},
    {"u4", Encoding::unsigned_integer, 4},      {"u8", Encoding::unsigned_integer, 8},
    {"u16", Encoding::unsigned_integer, 16},    {"u32", Encoding::unsigned_integer, 32},
    {"u64", Encoding::unsigned_integer, 64},    {"bool", Encoding::boolean, 8},
};

// A format's compile-time constants. A code is an element's bit pattern, in a register's low bits.
template <Dtype D>
struct Traits {
  static constexpr Encoding kEncoding = kFormats[static_cast<int>(D)].encoding;
  static constexpr int kBits = kFormats[static_cast<int>(D)].bits;
  static constexpr int kExponentBits = kFormats[static_cast<int>(D)].exponent_bits;
  static constexpr int kMantissaBits = kFormats[static_cast<int>(D)].mantissa_bits;
  static constexpr int kBias = kFormats[static_cast<int>(D)].bias;
  using Code = Word<kBits>;

  static constexpr bool kIsFloat = kExponentBits > 0;
  static constexpr bool kHasInf = kEncoding == Encoding::ieee;
  static constexpr bool kHasNan = kIsFloat && kEncoding != Encoding::finite;
  static constexpr bool kHasSign =
      kIsFloat ? kEncoding != Encoding::exponent : kEncoding == Encoding::signed_integer;

  // The constants below leave out kPaddingBits, the zeros under tf32's mantissa.
  static constexpr int kMagnitudeBits = kIsFloat ? kExponentBits + kMantissaBits : kBits - kHasSign;
  static constexpr int kPaddingBits = kBits - kMagnitudeBits - kHasSign;
  static constexpr Code kMagnitudeMask = kLowMask<kMagnitudeBits>;
  static constexpr Code kMantissaMask = kLowMask<kMantissaBits>;
  static constexpr Code kSignMask = kHasSign ? kMagnitudeMask + 1 : 0;
  static constexpr Code kInf = kMagnitudeMask & ~kMantissaMask;
  static constexpr Code kNan = kHasInf                       ? kInf | (kMantissaMask + 1) / 2
                               : kEncoding == Encoding::fnuz ? kSignMask
                                                             : kMagnitudeMask;
  static constexpr Code kMax =
      kHasInf ? kInf - 1 : kMagnitudeMask - (kHasNan && kNan == kMagnitudeMask);
};

template <Dtype D>
using Code = typename Traits<D>::Code;

// The IEEE format, f32 or f64, that holds every value of D. 64-bit integers have none.
template <Dtype D>
constexpr Dtype kCarrier =
    Traits<D>::kBits > (Traits<D>::kIsFloat ? 32 : 16) ? Dtype::f64 : Dtype::f32;

template <Dtype Wide>
using Float = If<Wide == Dtype::f64, double, float>;

}  // namespace wavecast

#endif
