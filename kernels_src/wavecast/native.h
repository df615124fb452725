// How a target header offers conversion instructions: by specialising Narrow and Widen.
#ifndef WAVECAST_NATIVE_H
#define WAVECAST_NATIVE_H

#include "wavecast/format.h"
#include "wavecast/round.h"

namespace wavecast {

// What an instruction does with a value past the largest number, Inf included.
enum class Overflow : u8 {
  ieee,       // what IEEE 754 says
  saturates,  // gives the largest number
  unknown,    // depends on the chip or its mode, so the input must be clamped first
};

struct NoInstruction {
  static constexpr int kLanes = 0;
};

// A specialisation has `kLanes`, `kOverflow` and `static Pack<bits of To, kLanes> run(Pack<32,
// kLanes>)`. `run` rounds an f32 that is in range correctly, and keeps NaN if To has one.
template <Dtype To, Round R>
struct Narrow : NoInstruction {};

// A specialisation has `static Pack<32, kLanes> run(Pack<bits of From, kLanes>)`, to f32.
template <Dtype From>
struct Widen : NoInstruction {};

// An optimisation barrier: returns `pack`. A target overloads it to hide from its compiler how the
// pack was computed.
template <class Pack>
WAVECAST_FN Pack opaque(Pack pack) {
  return pack;
}

}  // namespace wavecast

#endif
