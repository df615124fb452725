// The macro that defines the vendors' functions.
#ifndef WAVECAST_FAMILIAR_LAZY_FUNCTION_H
#define WAVECAST_FAMILIAR_LAZY_FUNCTION_H

#include "wavecast/types.h"

// Defines a function with fixed parameter types, as the vendors' have. The function is a template
// only so that it costs no compile time unless it is used.
#define WAVECAST_NAME(Result, name, parameters, ...) \
  template <class = void>                            \
  WAVECAST_FN Result name parameters {               \
    return __VA_ARGS__;                              \
  }

#endif
