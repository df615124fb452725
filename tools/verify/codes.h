// Arrays of codes in host memory. A code is the bit pattern of one element. Codes under 8 bits are
// packed from the least significant bit up.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace wavecast::verify {

inline uint64_t bytes_for(uint64_t count, int bits) { return (count * bits + 7) / 8; }

inline uint64_t read_code(std::string_view bytes, int bits, uint64_t index) {
  const auto read = [&]<class T>(T code) {
    std::memcpy(&code, &bytes[index * sizeof(T)], sizeof(T));
    return code;
  };
  switch (bits) {
    case 8:
      return read(uint8_t{});
    case 16:
      return read(uint16_t{});
    case 32:
      return read(uint32_t{});
    case 64:
      return read(uint64_t{});
    default:
      const uint64_t bit = index * bits;
      const unsigned first = static_cast<uint8_t>(bytes[bit / 8]);
      const unsigned last = static_cast<uint8_t>(bytes[(bit + bits - 1) / 8]);
      return ((first | (last << 8)) >> (bit % 8)) & ((1U << bits) - 1);
  }
}

inline void write_code(std::string& bytes, int bits, uint64_t index, uint64_t code) {
  if (bits >= 8) {
    std::memcpy(&bytes[index * bits / 8], &code, bits / 8);
    return;
  }
  for (uint64_t bit = index * bits; bit < (index + 1) * bits; ++bit, code >>= 1) {
    const unsigned others = static_cast<uint8_t>(bytes[bit / 8]) & ~(1U << (bit % 8));
    bytes[bit / 8] = static_cast<char>(others | ((code & 1) << (bit % 8)));
  }
}

inline std::string pack_codes(std::span<const uint64_t> codes, int bits) {
  std::string bytes(bytes_for(codes.size(), bits), '\0');
  for (size_t i = 0; i < codes.size(); ++i) write_code(bytes, bits, i, codes[i]);
  return bytes;
}

}  // namespace wavecast::verify
