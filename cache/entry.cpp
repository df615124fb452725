#include "cache/entry.h"

#include "cache/fields.h"

namespace wavecast::cache {
namespace {

using namespace std::string_view_literals;

// The magic word, then the format version as a little-endian 32-bit number.
constexpr std::string_view kPrefix = "WAVECAST\x01\0\0\0"sv;
constexpr size_t kHeaderSize = kPrefix.size() + sizeof(Digest);

}  // namespace

std::string serialize(const Digest& key, const Entry& entry) {
  const std::string body =
      join_fields({std::string(key.view()), entry.label, entry.producer, entry.bytes});
  return std::string(kPrefix).append(Digest::of(body).view()).append(body);
}

std::optional<Entry> deserialize(const Digest& key, std::string_view stored) {
  if (stored.size() < kHeaderSize || !stored.starts_with(kPrefix)) return std::nullopt;
  const std::string_view body = stored.substr(kHeaderSize);
  if (stored.substr(kPrefix.size(), sizeof(Digest)) != Digest::of(body).view()) return std::nullopt;
  Fields fields = split_fields(body).value_or(Fields{});
  if (fields.size() != 4 || fields[0] != key.view()) return std::nullopt;
  return Entry{.label = std::move(fields[1]),
               .producer = std::move(fields[2]),
               .bytes = std::move(fields[3])};
}

}  // namespace wavecast::cache
