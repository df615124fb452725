#include "cache/digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

namespace wavecast::cache {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";

}  // namespace

Digest Digest::of(std::string_view data) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(data.data(), data.size()));
  return std::bit_cast<Digest>(canonical);
}

std::optional<Digest> Digest::from_hex(std::string_view text) {
  const std::optional<std::string> bytes = cache::from_hex(text);
  if (!bytes || bytes->size() != sizeof(Digest)) return std::nullopt;
  Digest digest{};
  bytes->copy(digest.bytes.data(), sizeof(Digest));
  return digest;
}

std::string Digest::hex() const { return to_hex(view()); }

std::string to_hex(std::string_view bytes) {
  std::string text(2 * bytes.size(), '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    text[2 * i] = kDigits[(bytes[i] >> 4) & 15];
    text[2 * i + 1] = kDigits[bytes[i] & 15];
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos) {
    return std::nullopt;
  }
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += 2) {
    bytes += static_cast<char>(kDigits.find(text[at]) * 16 + kDigits.find(text[at + 1]));
  }
  return bytes;
}

}  // namespace wavecast::cache
