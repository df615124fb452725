#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace wavecast {

// An XXH3-128 hash, most significant byte first.
struct Digest {
  std::array<char, 16> bytes;

  static Digest of(std::string_view data);
  // Nothing unless `text` is 32 lowercase hex digits.
  static std::optional<Digest> from_hex(std::string_view text);

  [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }
  [[nodiscard]] std::string hex() const;
  bool operator==(const Digest&) const = default;
  bool operator<(const Digest& other) const { return view() < other.view(); }
};

// Two lowercase digits for each byte. from_hex gives nothing for any other text.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);

}  // namespace wavecast
