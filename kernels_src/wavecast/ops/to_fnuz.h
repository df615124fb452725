// to_fnuz.
#ifndef WAVECAST_OPS_TO_FNUZ_H
#define WAVECAST_OPS_TO_FNUZ_H

namespace wavecast::stages {

// e4m3fnuz's bias is one more, so a code of e4m3fn stands for half its value there. Only -0, whose
// code is NaN there, and the NaNs, whose codes are numbers, have to change. Each word has four
// codes.
WAVECAST_FN Codes<8> halve_to_fnuz(Codes<8> codes) {
  constexpr u32 kEachByte = 0x01010101;
  const auto words = bit_cast<Vector<u32, kLanes / 4>>(codes);
  const auto magnitudes = words & 0x7F * kEachByte;
  // These two have the sign bits of the bytes that they name.
  const auto nonzero = (magnitudes + 0x7F * kEachByte) & 0x80 * kEachByte;
  const auto nans = (magnitudes + kEachByte) & 0x80 * kEachByte;
  return bit_cast<Codes<8>>((magnitudes + (nans >> 7)) | (words & nonzero));
}

}  // namespace wavecast::stages

#endif
