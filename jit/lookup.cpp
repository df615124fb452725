#include "jit/lookup.h"

#include <algorithm>
#include <map>

#include "cache/fields.h"
#include "jit/flags.h"

namespace wavecast::jit {
namespace {

// The newest and the oldest.
std::pair<int, int> loadable_versions(const Destination& destination) {
  const int newest = destination.newest_code_object_version;
  switch (destination.target.family()) {
    case Family::amd:
      return {std::min(newest, kAmdCodeObjectVersion), kHip5CodeObjectVersion};
    case Family::nvidia:
      return {std::min(newest, kAnyVersion), kOldestCudaVersion};
    default:
      return {0, 0};
  }
}

}  // namespace

Keys::Keys(const Program& program, const Target& target) {
  prefix_.reserve(256);
  prefix_ = source_digest(program, target).view();
  cache::append_field(prefix_, target.id());
  cache::append_number(prefix_, target.warp_size);
  for (const std::string& flag : neutral_flags(program, target)) cache::append_field(prefix_, flag);
  prefix_ += '\0';
}

cache::Digest Keys::of_version(int code_object_version) {
  prefix_.back() = static_cast<char>(code_object_version);
  return cache::Digest::of(prefix_);
}

Lookup::Lookup(const Program& program, const Destination& destination, Toolchain& toolchain,
               bool no_compile)
    : program_(program),
      destination_(destination),
      toolchain_(toolchain),
      no_compile_(no_compile),
      kinds_(toolchain.candidates(destination.target)),
      targets_(destination.is_device ? destination.target.equivalents()
                                     : std::vector{destination.target}),
      equivalents_(targets_.size()) {}

bool Lookup::can_compile() const {
  return !no_compile_ && std::ranges::any_of(kinds_, [&](CompilerKind kind) {
    return toolchain_.compiler(kind).usable();
  });
}

template <class Visit>
bool Lookup::for_each_key(Visit visit) {
  if (destination_.is_device && targets_.size() == equivalents_) {
    std::ranges::copy(destination_.target.ancestors(), std::back_inserter(targets_));
  }
  const auto [newest, oldest] = loadable_versions(destination_);
  for (size_t target = 0; target < targets_.size(); ++target) {
    const Target& each = targets_[target];
    Keys keys =
        target < equivalents_ ? Keys(program_, each) : Keys(program_.for_target(each), each);
    for (int version = newest; version >= oldest; --version) {
      const Trail trail{.target = static_cast<uint8_t>(target),
                        .version = static_cast<uint8_t>(version)};
      if (visit(keys.of_version(version), trail)) return true;
    }
  }
  return false;
}

bool Lookup::consider(cache::Entry& entry, cache::Tier tier, Trail trail) {
  const std::string_view producer = entry.producer;
  const auto kind = std::ranges::find(kinds_, producer.substr(0, producer.find(':')), name_of);
  if (kind == kinds_.end()) return false;
  const bool is_current =
      is_for_this_processor(trail) && (tier == cache::Tier::read_only || !can_compile() ||
                                       toolchain_.compiler(*kind).identity == producer);
  if (is_current || !found_) found_ = {.entry = std::move(entry), .tier = tier};
  return is_current;
}

bool Lookup::search_held(cache::Tiers& tiers) {
  return tiers.holds_any() && for_each_key([&](const cache::Digest& key, Trail trail) {
           std::optional<cache::Entry> entry = tiers.load_held(key);
           return entry && consider(*entry, cache::Tier::read_only, trail);
         });
}

bool Lookup::search_disk(cache::Tiers& tiers, std::atomic<Trail>& last) {
  const auto is_at = [&](const cache::Digest& key, Trail trail) {
    const cache::Tiers::Place& place = tiers.places()[trail.place];
    std::optional<cache::Entry> entry = tiers.load(place, key);
    return entry && consider(*entry, place.tier, trail);
  };
  const auto [newest, oldest] = loadable_versions(destination_);
  if (const Trail trail = last;
      is_for_this_processor(trail) && std::cmp_less_equal(trail.version, newest) &&
      std::cmp_greater_equal(trail.version, oldest) && trail.place < tiers.places().size() &&
      is_at(Keys(program_, targets_[trail.target]).of_version(trail.version), trail)) {
    return true;
  }
  return for_each_key([&](const cache::Digest& key, Trail trail) {
    for (; trail.place < tiers.places().size(); ++trail.place) {
      if (!is_at(key, trail)) continue;
      last = trail;
      return true;
    }
    return false;
  });
}

bool Lookup::search_remote(cache::Remote& remote) {
  std::vector<cache::Digest> keys;
  std::map<cache::Digest, Trail> trails;
  for_each_key([&](const cache::Digest& key, Trail trail) {
    keys.push_back(key);
    trails[key] = trail;
    return false;
  });
  std::vector<cache::Entry> entries = remote.fetch(
      keys, can_compile() ? cache::Remote::Need::optional : cache::Remote::Need::essential);
  return std::ranges::any_of(entries, [&](cache::Entry& entry) {
    return consider(entry, cache::Tier::remote, trails.at(entry.key));
  });
}

}  // namespace wavecast::jit
