// to_fnuz: reinterprets e4m3fn codes as e4m3fnuz.
#ifndef WAVECAST_OPS_TO_FNUZ_H
#define WAVECAST_OPS_TO_FNUZ_H

namespace wavecast::stages {

// e4m3fnuz's bias is one more than e4m3fn's, so the same code means half the value. Only two cases
// change: -0 (0x80, which is NaN in fnuz) becomes 0, and NaN (0x7F or 0xFF) becomes 0x80. The
// arithmetic takes four codes in each word, and no byte carries into the next.
WAVECAST_FN Codes<8> halve_to_fnuz(Codes<8> codes) {
  constexpr u32 kEachByte = 0x01010101;
  const auto words = bit_cast<Vector<u32, kLanes / 4>>(codes);
  const auto magnitudes = words & 0x7F * kEachByte;
  // Bit 7 of each byte says whether that code is nonzero, or NaN.
  const auto nonzero = (magnitudes + 0x7F * kEachByte) & 0x80 * kEachByte;
  const auto nans = (magnitudes + kEachByte) & 0x80 * kEachByte;
  return bit_cast<Codes<8>>((magnitudes + (nans >> 7)) | (words & nonzero));
}

}  // namespace wavecast::stages

#endif
