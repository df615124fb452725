// The types of <stdint.h> and <stddef.h>, as hipRTC's built-in header has them.
#ifndef WAVECAST_FAMILIAR_INTEGERS_H
#define WAVECAST_FAMILIAR_INTEGERS_H

#include "wavecast/types.h"

// NOLINTBEGIN(bugprone-std-namespace-modification)
#define WAVECAST_INTEGER(name, ...) \
  using name = __VA_ARGS__;         \
  namespace std {                   \
  using ::name;                     \
  }
WAVECAST_INTEGER(int8_t, wavecast::i8)
WAVECAST_INTEGER(int16_t, wavecast::i16)
WAVECAST_INTEGER(int32_t, wavecast::i32)
WAVECAST_INTEGER(int64_t, wavecast::i64)
WAVECAST_INTEGER(uint8_t, wavecast::u8)
WAVECAST_INTEGER(uint16_t, wavecast::u16)
WAVECAST_INTEGER(uint32_t, wavecast::u32)
WAVECAST_INTEGER(uint64_t, wavecast::u64)
WAVECAST_INTEGER(size_t, unsigned long)
WAVECAST_INTEGER(uintptr_t, unsigned long)
WAVECAST_INTEGER(ptrdiff_t, long)
WAVECAST_INTEGER(intptr_t, long)
#undef WAVECAST_INTEGER
using uint = unsigned int;

#ifndef NULL
#define NULL nullptr
#endif
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#endif
// NOLINTEND(bugprone-std-namespace-modification)

#endif
