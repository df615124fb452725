#include "cache/tiers.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavecast::cache {
namespace {

constexpr std::string_view kReadOnlyTopic = "read-only cache";

}  // namespace

Tiers::Tiers(const CacheSettings& settings, Warn warn, const std::stop_token& stop)
    : warn_(std::move(warn)),
      own_(settings.folder, settings.trust, settings.max_size),
      read_only_paths_(settings.read_only) {
  for (const Folder& folder : own_.folders()) {
    folders_.push_back({&folder, folders_.empty() ? Tier::own : Tier::read_only, kOwnCacheTopic});
  }
  for (const std::filesystem::path& path : settings.read_only) {
    for (const Folder& folder : read_only_.emplace_back(path, settings.trust).folders()) {
      folders_.push_back({&folder, Tier::read_only, kReadOnlyTopic});
    }
  }
  if (!settings.remote) return;
  const auto note = [this](std::string_view topic, const std::string& message) {
    report_problem(topic, message);
  };
  remote_.emplace(*settings.remote, settings.secret, note, stop);
}

void Tiers::report_problem(std::string_view topic, const std::string& message) {
  warn_(topic, message);
  const std::scoped_lock lock(mutex_);
  last_problem_ = fmt::format(" ({})", message);
}

std::string Tiers::last_problem() {
  const std::scoped_lock lock(mutex_);
  return last_problem_;
}

std::optional<Entry> Tiers::load(const TierFolder& where, const Digest& key) {
  const bool is_own = where.tier == Tier::own;
  LoadResult loaded = is_own ? own_.serve(key) : where.folder->load(key);
  if (loaded.health == Health::good) return std::move(loaded.entry);
  const bool will_be_replaced =
      is_own && (loaded.health == Health::damaged || loaded.health == Health::newer);
  if (loaded.health == Health::absent || will_be_replaced) return std::nullopt;
  const char* const advice =
      "; if that is safe, set WAVECAST_CACHE_TRUST to the user's id, or to 'all'";
  report_problem(where.topic, fmt::format("not loading from {}{}", loaded.problem,
                                          loaded.health == Health::untrusted ? advice : ""));
  return std::nullopt;
}

void Tiers::add_to_memory(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  in_memory_.insert_or_assign(entry.key, entry);
  has_entries_in_memory_ = true;
}

std::optional<Entry> Tiers::load_from_memory(const Digest& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = in_memory_.find(key);
  return found == in_memory_.end() ? std::nullopt : std::optional(found->second);
}

bool Tiers::has_on_disk(const Digest& key) const {
  return std::ranges::any_of(folders_, [&](const TierFolder& where) {
    return where.folder->load(key).health == Health::good;
  });
}

void Tiers::check_read_only_folders() {
  for (const std::filesystem::path& path : read_only_paths_) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) continue;
    report_problem(kReadOnlyTopic,
                   fmt::format("'{}' in WAVECAST_CACHE_PATH is no folder", path.string()));
  }
}

}  // namespace wavecast::cache
