// Truth values in `map` expressions: anything but zero is true, and a result is 1 or 0.
#ifndef WAVECAST_MATH_LOGIC_H
#define WAVECAST_MATH_LOGIC_H

#include "wavecast/math/function.h"

namespace wavecast::math {

struct Not : Exact {
  static WAVECAST_FN float at(float x) { return x == 0; }
};

struct And : Exact {
  static WAVECAST_FN float at(float a, float b) { return a != 0 && b != 0; }
};

struct Or : Exact {
  static WAVECAST_FN float at(float a, float b) { return a != 0 || b != 0; }
};

struct Where : Exact {
  static WAVECAST_FN float at(float condition, float a, float b) { return condition != 0 ? a : b; }
};

}  // namespace wavecast::math

#endif
