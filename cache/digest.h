#pragma once

#include <array>
#include <string>
#include <string_view>

namespace wavecast::cache {

// XXH3-128, most significant byte first.
struct Digest {
  std::array<char, 16> bytes;

  static Digest of(std::string_view data);
  [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }
  [[nodiscard]] std::string hex() const;
  bool operator==(const Digest&) const = default;
};

}  // namespace wavecast::cache
