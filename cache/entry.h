// The stored form of a cache entry. docs/cache.md gives the layout.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cache/digest.h"

namespace wavecast::cache {

struct Entry {
  std::string label;     // what the bytes are, for people
  std::string producer;  // what made them
  std::string bytes;

  bool operator==(const Entry&) const = default;
};

std::string serialize(const Digest& key, const Entry& entry);

// Nothing if `stored` is damaged, of another format version, or another key's.
std::optional<Entry> deserialize(const Digest& key, std::string_view stored);

}  // namespace wavecast::cache
