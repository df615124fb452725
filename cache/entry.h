// The stored form of a cache entry. docs/cache.md gives the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.h"

namespace wavecast::cache {

constexpr uint64_t kMaxEntrySize = uint64_t{256} << 20;

struct Entry {
  Digest key;
  std::string label;     // the kernel and target, for people to read
  std::string producer;  // the identity of the compiler that made `bytes`
  std::string bytes;

  bool operator==(const Entry&) const = default;
};

std::string serialize(const Entry& entry);

// Nothing if `stored` is damaged or of another format version.
std::optional<Entry> deserialize(std::string_view stored);

// Whether `stored` claims a later format version than this code reads.
bool is_newer_entry(std::string_view stored);

}  // namespace wavecast::cache
