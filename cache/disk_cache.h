#pragma once

#include <filesystem>
#include <optional>
#include <utility>

#include "cache/entry.h"

namespace wavecast::cache {

// A folder with one file per key. Any number of threads and processes may share it.
class DiskCache {
 public:
  // With an empty path, every load misses and every store fails.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // A missing, unreadable or damaged file is a miss.
  [[nodiscard]] std::optional<Entry> load(const Digest& key) const;

  // Replaces the key's file atomically, or throws std::system_error.
  void store(const Digest& key, const Entry& entry) const;

  [[nodiscard]] std::filesystem::path path_of(const Digest& key) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wavecast::cache
