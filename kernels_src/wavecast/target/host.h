// Ordinary host code, as a target with no instructions of its own.
#ifndef WAVECAST_TARGET_HOST_H
#define WAVECAST_TARGET_HOST_H

#include "wavecast/target/gpu_pack.h"

namespace wavecast {

WAVECAST_FN float clamp_magnitude(float x, float limit) {
  return lesser(greater(x, -limit), limit);
}

}  // namespace wavecast

#endif
