#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/file_lock.h"
#include "cache/disk/folder.h"

namespace wavecast::cache {

constexpr uint64_t kDefaultMaxSize = uint64_t{2} << 30;
constexpr uint64_t kNoLimit = INT64_MAX;

struct RemovalCounts {
  size_t entries = 0;
  uint64_t bytes = 0;
  size_t temporary_files = 0;
};

// The cache at a path that the user named. If others can write there, each user keeps their entries
// in a subfolder of their own. Thread-safe. Failures to write are std::system_error.
class DiskCache {
 public:
  // With an empty path, the cache has no folders and every store fails.
  explicit DiskCache(const std::filesystem::path& path, const Trust& trust = {},
                     uint64_t max_size = kDefaultMaxSize);

  // The folders to search: the path itself and trusted users' subfolders. Stores go to the first.
  [[nodiscard]] std::span<const Folder> folders() const { return folders_; }
  [[nodiscard]] uint64_t max_size() const { return max_size_; }

  // Loads from the first of folders(), and marks the entry as recently used.
  LoadResult serve(const Digest& key);

  // Stores the entry, and evicts others if the folder is then over its size limit.
  void store(const Entry& entry);
  [[nodiscard]] size_t evictions() const { return evictions_; }
  [[nodiscard]] std::string eviction_notice() const;

  // Keeps other processes from compiling the same key while `lock` lives. The cache is correct
  // without it, so a caller goes on whatever the result.
  struct CompileLock {
    std::unique_ptr<FileLock> lock;
    LockResult result;
  };
  [[nodiscard]] CompileLock lock_key(const Digest& key, const Deadline& deadline) const;

  // Removes abandoned temporary files, damaged entries, entries that have not been used for
  // `max_unused`, and then the least recently used until `max_size` holds.
  RemovalCounts prune(uint64_t max_size, std::optional<Seconds> max_unused = {});
  RemovalCounts clear();

 private:
  void create() const;
  [[nodiscard]] FileDescriptor open_ledger() const;
  void update_ledger_and_evict(int64_t growth);
  void mark_used(const Digest& key);
  std::set<Digest> recently_used_keys();
  // The folders that may hold this user's files.
  [[nodiscard]] std::span<const Folder> writable_folders() const;

  std::vector<Folder> folders_;
  bool uses_user_subfolder_ = false;
  uint64_t max_size_;
  std::atomic<size_t> evictions_ = 0;
  std::atomic_flag has_removed_abandoned_files_;
  ForkSafe<> mutex_;
  // When this object last stored or served each key. It evicts those of the last hour after all
  // others. Dates alone would not protect them: where each host dates its own files, the newest
  // from a slow clock look the oldest.
  std::map<Digest, std::chrono::steady_clock::time_point> last_uses_;
};

}  // namespace wavecast::cache
