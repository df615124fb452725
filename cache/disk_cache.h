#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "cache/file_lock.h"
#include "cache/folder.h"

namespace wavecast::cache {

constexpr uint64_t kDefaultMaxSize = uint64_t{2} << 30;
constexpr uint64_t kNoLimit = INT64_MAX;

struct Removed {
  size_t entries = 0;
  uint64_t bytes = 0;
  size_t temporary_files = 0;
};

// The cache at a path that the user named. If others can write there, each user keeps their entries
// in a subfolder of their own. Thread-safe. What writes throws std::system_error.
class DiskCache {
 public:
  // With an empty path, it has no folders and every store fails.
  explicit DiskCache(const std::filesystem::path& path, const Trust& trust = {},
                     uint64_t max_size = kDefaultMaxSize);

  // Where entries may be. This user's own folder is first.
  [[nodiscard]] std::span<const Folder> folders() const { return folders_; }
  [[nodiscard]] uint64_t max_size() const { return max_size_; }

  // Then evicts if the size limit is passed.
  void store(const Entry& entry);
  [[nodiscard]] size_t evictions() const { return evictions_; }
  [[nodiscard]] std::string eviction_notice() const;

  // The right to make a key's entry, for as long as `lock` lives. It only saves work.
  struct Claim {
    std::unique_ptr<FileLock> lock;
    LockResult result;
  };
  [[nodiscard]] Claim claim(const Digest& key, const Deadline& deadline) const;

  // Removes litter, damaged entries, those last used before `oldest` (in nanoseconds since 1970),
  // and then the least recently used until `max_size` holds.
  Removed prune(uint64_t max_size, int64_t oldest = INT64_MIN);
  Removed clear();

 private:
  void create() const;
  [[nodiscard]] FileDescriptor open_ledger() const;
  void count(int64_t growth);
  // The folders that may hold this user's files.
  [[nodiscard]] std::span<const Folder> writable_folders() const;

  std::vector<Folder> folders_;
  bool is_private_ = false;
  uint64_t max_size_;
  std::atomic<size_t> evictions_ = 0;
  std::atomic_flag has_swept_;
};

}  // namespace wavecast::cache
