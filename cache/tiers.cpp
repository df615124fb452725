#include "cache/tiers.h"

#include <fmt/core.h>

#include <algorithm>

namespace wavecast::cache {
namespace {

constexpr std::string_view kReadOnlyTopic = "read-only cache";

}  // namespace

Tiers::Tiers(const Settings& settings, Warn warn, const std::stop_token& stop)
    : warn_(std::move(warn)),
      own_(settings.folder, settings.trust, settings.max_size),
      read_only_paths_(settings.read_only) {
  for (const Folder& folder : own_.folders()) {
    places_.push_back({&folder, places_.empty() ? Tier::own : Tier::read_only, kOwnCacheTopic});
  }
  for (const std::filesystem::path& path : settings.read_only) {
    for (const Folder& folder : read_only_.emplace_back(path, settings.trust).folders()) {
      places_.push_back({&folder, Tier::read_only, kReadOnlyTopic});
    }
  }
  if (!settings.remote) return;
  const auto note = [this](std::string_view topic, const std::string& message) {
    refuse(topic, message);
  };
  remote_.emplace(*settings.remote, settings.secret, note, stop);
}

void Tiers::refuse(std::string_view topic, const std::string& message) {
  warn_(topic, message);
  const std::scoped_lock lock(mutex_);
  refusal_ = fmt::format(" ({})", message);
}

std::string Tiers::refusal() {
  const std::scoped_lock lock(mutex_);
  return refusal_;
}

std::optional<Entry> Tiers::load(const Place& place, const Digest& key) {
  const bool is_own = place.tier == Tier::own;
  Loaded loaded = place.folder->load(key, is_own ? Use::serve : Use::look);
  if (loaded.health == Health::good) return std::move(loaded.entry);
  const bool heals = is_own && (loaded.health == Health::damaged || loaded.health == Health::newer);
  if (loaded.health == Health::absent || heals) return std::nullopt;
  const char* const advice =
      "; if that is safe, set WAVECAST_CACHE_TRUST to the user's id, or to 'all'";
  refuse(place.topic, fmt::format("not loading from {}{}", loaded.problem,
                                  loaded.health == Health::untrusted ? advice : ""));
  return std::nullopt;
}

void Tiers::hold(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  held_.insert_or_assign(entry.key, entry);
  holds_any_ = true;
}

std::optional<Entry> Tiers::load_held(const Digest& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(key);
  return found == held_.end() ? std::nullopt : std::optional(found->second);
}

bool Tiers::has_on_disk(const Digest& key) const {
  return std::ranges::any_of(
      places_, [&](const Place& place) { return place.folder->load(key).health == Health::good; });
}

void Tiers::check_read_only_folders() {
  for (const std::filesystem::path& path : read_only_paths_) {
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) continue;
    refuse(kReadOnlyTopic, fmt::format("'{}' in WAVECAST_CACHE_PATH is no folder", path.string()));
  }
}

}  // namespace wavecast::cache
