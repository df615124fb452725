// The stored form of a cache entry. docs/cache.md gives the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache/digest.h"

namespace wavecast::cache {

constexpr uint64_t kMaxEntrySize = uint64_t{256} << 20;

struct Entry {
  Digest key;
  std::string label;     // what the bytes are, for people
  std::string producer;  // what made them
  std::string bytes;

  bool operator==(const Entry&) const = default;
};

std::string serialize(const Entry& entry);

// Nothing if `stored` is damaged or of another format version.
std::optional<Entry> deserialize(std::string_view stored);

// Whether it claims a later format version than this code reads.
bool is_newer_entry(std::string_view stored);

}  // namespace wavecast::cache
