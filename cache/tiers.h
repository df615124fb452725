#pragma once

#include <list>
#include <map>
#include <optional>

#include "cache/disk/disk_cache.h"
#include "cache/remote/remote.h"

namespace wavecast::cache {

struct CacheSettings {
  std::filesystem::path folder;
  std::vector<std::filesystem::path> read_only;
  uint64_t max_size = kDefaultMaxSize;
  Trust trust;
  std::optional<RedisUrl> remote;
  std::string secret;
  Seconds wait{30};  // for another process that is compiling the same entry
};

enum class Tier : uint8_t { own, read_only, remote };

// Everywhere that entries are kept: memory, the writable folder, read-only folders and Redis.
// Thread-safe.
class Tiers {
 public:
  Tiers(const CacheSettings& settings, Warn warn, const std::stop_token& stop = {});

  DiskCache& own() { return own_; }
  // Null if no server is configured.
  Remote* remote() { return remote_ ? &*remote_ : nullptr; }

  struct TierFolder {
    const Folder* folder;
    Tier tier;
    std::string_view topic;  // for Warn
  };
  // The folders to search, in order.
  [[nodiscard]] std::span<const TierFolder> folders() const { return folders_; }

  // Marks an entry of the writable folder as recently used. Warns of an entry that is there but
  // cannot be loaded.
  std::optional<Entry> load(const TierFolder& where, const Digest& key);

  // Keeps an entry in memory, where it counts as part of the read-only tier.
  void add_to_memory(const Entry& entry);
  [[nodiscard]] bool has_entries_in_memory() const { return has_entries_in_memory_; }
  std::optional<Entry> load_from_memory(const Digest& key);

  // Does not mark the entry as recently used.
  [[nodiscard]] bool has_on_disk(const Digest& key) const;

  // Warns of a read-only folder that does not exist, which may explain a miss.
  void check_read_only_folders();

  // The last warning about any tier, as " (...)" for the end of an error message, or empty.
  [[nodiscard]] std::string last_problem();

 private:
  void report_problem(std::string_view topic, const std::string& message);

  Warn warn_;
  ForkSafe<> mutex_;
  std::string last_problem_;
  std::map<Digest, Entry> in_memory_;
  std::atomic<bool> has_entries_in_memory_ = false;
  DiskCache own_;
  std::list<DiskCache> read_only_;
  std::vector<std::filesystem::path> read_only_paths_;
  std::vector<TierFolder> folders_;
  std::optional<Remote> remote_;
};

// Problems with the writable folder usually have one cause, so they share one warning topic.
constexpr std::string_view kOwnCacheTopic = "cache";

}  // namespace wavecast::cache
