// The functions of <stdio.h>, <assert.h> and <string.h> that kernels call.
// Names: printf assert __trap memcpy memset
#ifndef WAVECAST_FAMILIAR_ON_DEMAND_C_LIBRARY_H
#define WAVECAST_FAMILIAR_ON_DEMAND_C_LIBRARY_H

#include "wavecast/threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// bugprone-std-namespace-modification)
namespace wavecast::familiar::c_library {

#ifdef __CUDACC_RTC__
using ::memcpy;
using ::memset;
using ::printf;

WAVECAST_FN void fail_assertion(const char* text, const char* file, u32 line) {
  __assertfail(text, file, line, "", 1);
}
#elif defined(__HIP__)
// Printing needs ROCm's device libraries, which only hip_header links.
template <class... Arguments>
WAVECAST_FN int printf(const char* /*format*/, Arguments... /*arguments*/) {
  return 0;
}

template <class = void>
WAVECAST_FN void* memcpy(void* to, const void* from, __SIZE_TYPE__ size) {
  return __builtin_memcpy(to, from, size);
}
template <class = void>
WAVECAST_FN void* memset(void* to, int byte, __SIZE_TYPE__ size) {
  return __builtin_memset(to, byte, size);
}

// For gfx11, LLVM 22 can crash on a kernel with two inlined traps.
#ifdef __GFX11__
__attribute__((noinline))
#endif
WAVECAST_REUSED_FN void trap() {
  __builtin_trap();
}

WAVECAST_FN void fail_assertion(const char* /*text*/, const char* /*file*/, u32 /*line*/) {
  trap();
}
#else
using ::memcpy;
using ::memset;

template <class... Arguments>
WAVECAST_FN int printf(const char* format, Arguments... arguments) {
  static_assert(!(__is_class(Arguments) || ...), "printf takes no struct: cast a half to float");
  return current_lane->print(format, arguments...);
}

WAVECAST_FN void fail_assertion(const char* text, const char* file, u32 line) {
  current_lane->failure = text;
  target::wait(Wait::failure, {0, {file, line}});
}
#endif

#ifndef __CUDACC_RTC__
template <class = void>
WAVECAST_FN void __trap(const char* file = __builtin_FILE(), u32 line = __builtin_LINE()) {
  fail_assertion(nullptr, file, line);
}
#endif

}  // namespace wavecast::familiar::c_library

using namespace wavecast::familiar::c_library;  // NOLINT(google-build-using-namespace)
namespace std {
using namespace wavecast::familiar::c_library;  // NOLINT(google-build-using-namespace)
}

// A kernel defines NDEBUG after this header, so each assert picks its form by what that word
// expands to.
#define WAVECAST_ASSERT_NDEBUG(...) \
  (bool(__VA_ARGS__)                \
       ? void()                     \
       : ::wavecast::familiar::c_library::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#define WAVECAST_ASSERT_(...) void()
#define WAVECAST_ASSERT_0(...) void()
#define WAVECAST_ASSERT_1(...) void()
#define WAVECAST_ASSERT_PASTED(...) WAVECAST_ASSERT_##__VA_ARGS__
#define WAVECAST_ASSERT_FOR(...) WAVECAST_ASSERT_PASTED(__VA_ARGS__)
#undef assert
#define assert(...) WAVECAST_ASSERT_FOR(NDEBUG)(__VA_ARGS__)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// bugprone-std-namespace-modification)

#endif
