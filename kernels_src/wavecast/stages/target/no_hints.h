// The code generation hints of gfx.h as no-ops, for targets whose compilers need none.
#ifndef WAVECAST_STAGES_TARGET_NO_HINTS_H
#define WAVECAST_STAGES_TARGET_NO_HINTS_H

#include "wavecast/types.h"

namespace wavecast::stages {

template <class T>
WAVECAST_FN T* global_pointer(T* pointer) {
  return pointer;
}

template <class T>
WAVECAST_FN T assume_uniform(T value) {
  return value;
}

template <class T>
WAVECAST_FN T in_vector_register(T value) {
  return value;
}

template <class T>
WAVECAST_FN void force_compute(T /*value*/) {}
WAVECAST_FN void scheduling_barrier() {}
WAVECAST_FN void wait_for_loads() {}

}  // namespace wavecast::stages

#endif
