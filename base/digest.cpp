#include "base/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <boost/algorithm/hex.hpp>

namespace wavecast {

Digest Digest::of(std::string_view data) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(data.data(), data.size()));
  return std::bit_cast<Digest>(canonical);
}

std::optional<Digest> Digest::from_hex(std::string_view text) {
  const std::optional<std::string> bytes = wavecast::from_hex(text);
  if (!bytes || bytes->size() != sizeof(Digest)) return std::nullopt;
  Digest digest{};
  bytes->copy(digest.bytes.data(), sizeof(Digest));
  return digest;
}

std::string Digest::hex() const { return to_hex(view()); }

std::string to_hex(std::string_view bytes) {
  std::string text(2 * bytes.size(), '\0');
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), text.begin());
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0 ||
      text.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  std::string bytes(text.size() / 2, '\0');
  boost::algorithm::unhex(text.begin(), text.end(), bytes.data());
  return bytes;
}

}  // namespace wavecast
