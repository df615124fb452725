#include "cache/entry.h"

#include "base/fields.h"

namespace wavecast::cache {
namespace {

constexpr std::string_view kMagic = "WAVECAST";
constexpr uint32_t kVersion = 1;

// Removes the magic and the version from `stored`. Returns 0 if they are not there.
uint32_t take_version(std::string_view& stored) {
  if (!stored.starts_with(kMagic)) return 0;
  stored.remove_prefix(kMagic.size());
  return take_number<uint32_t>(stored).value_or(0);
}

}  // namespace

std::string serialize(const Entry& entry) {
  const std::string body =
      join_fields({std::string(entry.key.view()), entry.label, entry.producer, entry.bytes});
  std::string stored(kMagic);
  append_number(stored, kVersion);
  return stored.append(Digest::of(body).view()).append(body);
}

std::optional<Entry> deserialize(std::string_view stored) {
  if (take_version(stored) != kVersion || stored.size() < sizeof(Digest)) return std::nullopt;
  std::string_view body = stored.substr(sizeof(Digest));
  if (!stored.starts_with(Digest::of(body).view())) return std::nullopt;
  const auto key = take_field(body);
  const auto label = take_field(body);
  const auto producer = take_field(body);
  const auto bytes = take_field(body);
  if (!key || !label || !producer || !bytes || key->size() != sizeof(Digest) || !body.empty()) {
    return std::nullopt;
  }
  Entry entry{.label = std::string(*label),
              .producer = std::string(*producer),
              .bytes = std::string(*bytes)};
  key->copy(entry.key.bytes.data(), sizeof(Digest));
  return entry;
}

bool is_newer_entry(std::string_view stored) { return take_version(stored) > kVersion; }

}  // namespace wavecast::cache
