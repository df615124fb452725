// Dot products of packed integers. NVRTC 11.8 and 12.1 declare these but do not define them.
// Names: __dp4a __dp2a_lo __dp2a_hi
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_DOT_PRODUCTS_H
#define WAVECAST_FAMILIAR_ON_DEMAND_DOT_PRODUCTS_H

#include "wavecast/types.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
namespace wavecast::familiar::dot_products {

// Defines `sum` plus the products of the elements of `a` with as many bytes of `b`, from byte
// `first` on. The result wraps around.
#ifdef __CUDACC_RTC__
#define WAVECAST_DOT(name, Integer, Element, Byte, first, ptx)  \
  template <class = void>                                       \
  WAVECAST_FN Integer name(Integer a, Integer b, Integer sum) { \
    asm(ptx " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));   \
    return sum;                                                 \
  }
#else
#define WAVECAST_DOT(name, Integer, Element, Byte, first, ptx)        \
  template <class = void>                                             \
  WAVECAST_FN Integer name(Integer a, Integer b, Integer sum) {       \
    u32 total = sum;                                                  \
    WAVECAST_UNROLL                                                   \
    for (u32 i = 0; i < 4 / sizeof(Element); ++i) {                   \
      total += static_cast<Element>(a >> (8 * sizeof(Element) * i)) * \
               static_cast<Byte>(b >> (8 * ((first) + i)));           \
    }                                                                 \
    return total;                                                     \
  }
#endif
WAVECAST_DOT(__dp4a, i32, i8, i8, 0, "dp4a.s32.s32")
WAVECAST_DOT(__dp4a, u32, u8, u8, 0, "dp4a.u32.u32")
WAVECAST_DOT(__dp2a_lo, i32, i16, i8, 0, "dp2a.lo.s32.s32")
WAVECAST_DOT(__dp2a_lo, u32, u16, u8, 0, "dp2a.lo.u32.u32")
WAVECAST_DOT(__dp2a_hi, i32, i16, i8, 2, "dp2a.hi.s32.s32")
WAVECAST_DOT(__dp2a_hi, u32, u16, u8, 2, "dp2a.hi.u32.u32")
#undef WAVECAST_DOT

}  // namespace wavecast::familiar::dot_products

using namespace wavecast::familiar::dot_products;  // NOLINT(google-build-using-namespace)
// NOLINTEND(bugprone-reserved-identifier)

#endif
