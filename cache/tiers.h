#pragma once

#include <list>
#include <map>
#include <optional>

#include "cache/disk_cache.h"
#include "cache/remote.h"

namespace wavecast::cache {

struct Settings {
  std::filesystem::path folder;
  std::vector<std::filesystem::path> read_only;
  uint64_t max_size = kDefaultMaxSize;
  Trust trust;
  std::optional<RedisUrl> remote;
  std::string secret;
  Seconds wait{30};  // for another process that is making the same entry
};

enum class Tier : uint8_t { own, read_only, remote };

// The places where entries are kept. Thread-safe.
class Tiers {
 public:
  Tiers(const Settings& settings, Warn warn, const std::stop_token& stop = {});

  DiskCache& own() { return own_; }
  // Null if there is none.
  Remote* remote() { return remote_ ? &*remote_ : nullptr; }

  // A folder that is read.
  struct Place {
    const Folder* folder;
    Tier tier;
    std::string_view topic;  // of warnings
  };
  // In order of preference.
  [[nodiscard]] std::span<const Place> places() const { return places_; }

  // Counts as a use. An entry that is there but cannot be loaded is a warning.
  std::optional<Entry> load(const Place& place, const Digest& key);

  // Entries that are kept in memory, and count as read-only.
  void hold(const Entry& entry);
  [[nodiscard]] bool holds_any() const { return holds_any_; }
  std::optional<Entry> load_held(const Digest& key);

  // This does not count as a use.
  [[nodiscard]] bool has_on_disk(const Digest& key) const;

  // After a miss: a read-only folder that is not there may be why.
  void check_read_only_folders();

  // For the end of an error message: the last trouble with a tier, if any.
  [[nodiscard]] std::string refusal();

 private:
  void refuse(std::string_view topic, const std::string& message);

  Warn warn_;
  ForkSafe<> mutex_;
  std::string refusal_;
  std::map<Digest, Entry> held_;
  std::atomic<bool> holds_any_ = false;
  DiskCache own_;
  std::list<DiskCache> read_only_;
  std::vector<std::filesystem::path> read_only_paths_;
  std::vector<Place> places_;
  std::optional<Remote> remote_;
};

// All trouble with the writable folder has one cause, as a rule.
constexpr std::string_view kOwnCacheTopic = "cache";

}  // namespace wavecast::cache
