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
  unknown,    // depends on the chip or its mode: must not be given one
};

struct NoInstruction {
  static constexpr int kLanes = 0;
};

// A specialisation has `static Pack<bits of To, kLanes> run(Pack<32, kLanes>)`, from f32, and
// `kOverflow`. It is exact in range, and keeps NaN if To has one.
template <Dtype To, Round R>
struct Narrow : NoInstruction {};

// A specialisation has `static Pack<32, kLanes> run(Pack<bits of From, kLanes>)`, to f32.
template <Dtype From>
struct Widen : NoInstruction {};

// The same pack. A target may hide from its compiler how it was made.
template <class Pack>
WAVECAST_FN Pack opaque(Pack pack) {
  return pack;
}

}  // namespace wavecast

#endif
