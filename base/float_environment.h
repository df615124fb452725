#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace wavecast {

// Gives the thread IEEE defaults for a scope: round to nearest, subnormals kept, traps masked. At
// the end the caller's modes and exception flags are restored.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
#ifdef __x86_64__
  // fesetenv would save the x87 state too, which is slow and which kernels never touch.
  DefaultFloatEnvironment() : saved_(_mm_getcsr()) {
    _mm_setcsr(_MM_MASK_MASK | (saved_ & _MM_EXCEPT_MASK));
  }
  ~DefaultFloatEnvironment() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#else
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace wavecast
