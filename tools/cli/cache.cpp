// `cache stats`, `list`, `verify`, `prune` and `clear`.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/size.h"
#include "jit/workers/scratch.h"
#include "runtime/cache_settings.h"
#include "tools/cli/cache_common.h"

namespace wavecast::cli {
namespace {

using cache::Health;

struct ListedEntry {
  std::filesystem::path path;
  cache::EntryFile file;
  Health health;
  std::string problem;
  std::string kernel;
  std::string target;
  std::string producer;
};

std::vector<ListedEntry> list_entries(const cache::DiskCache& disk) {
  std::vector<ListedEntry> listing;
  for (const cache::Folder& folder : disk.folders()) {
    for (const cache::EntryFile& file : folder.files()) {
      const cache::LoadResult loaded = folder.load(file.key);
      if (loaded.health == Health::absent) continue;
      const std::string& label = loaded.entry.label;
      constexpr std::string_view kFor = " for ";
      const size_t split = label.rfind(kFor);
      listing.push_back(
          {.path = folder.path_of(file.key),
           .file = file,
           .health = loaded.health,
           .problem = loaded.problem,
           .kernel = label.substr(0, split),
           .target = split == std::string::npos ? "" : label.substr(split + kFor.size()),
           .producer = loaded.entry.producer});
    }
  }
  std::ranges::sort(listing, {}, [](const ListedEntry& listed) {
    return std::tie(listed.target, listed.kernel, listed.path);
  });
  return listing;
}

const char* name_of(Health health) {
  constexpr std::array kNames = {"good", "absent", "damaged", "newer", "untrusted", "unreadable"};
  return kNames.at(static_cast<size_t>(health));
}

std::string last_used(const ListedEntry& listed) {
  const time_t seconds = std::chrono::floor<std::chrono::seconds>(listed.file.last_used).count();
  return fmt::format("{:%FT%TZ}", fmt::gmtime(seconds));
}

Json remote_status(cache::Remote* remote) {
  if (remote == nullptr) return nullptr;
  Json status{{"url", remote->url().shown()}, {"problem", nullptr}};
  try {
    remote->ping();
  } catch (const std::runtime_error& error) {
    status["problem"] = error.what();
  }
  return status;
}

void print_stats(const Json& stats) {
  const auto print = [](std::string_view label, const std::string& text) {
    fmt::print("{:<11}{}\n", label, printable(text));
  };
  print("folder", stats.value("folder", "").empty() ? "none" : stats.value("folder", ""));
  print("entries", stats["entries"].dump());
  print("size",
        fmt::format("{} of {}", size_text(stats["bytes"]),
                    stats["max_bytes"].is_null() ? "no limit" : size_text(stats["max_bytes"])));
  if (stats["unusable"] != 0) {
    print("unusable", stats["unusable"].dump() + "; see 'wavecast cache verify'");
  }
  for (const char* group : {"targets", "compilers"}) {
    std::string_view label = group;
    for (const auto& [name, count] : stats[group].items()) {
      print(std::exchange(label, ""), fmt::format("{}: {}", name, count.dump()));
    }
  }
  for (const Json& each : stats["read_only"]) {
    print("read-only",
          fmt::format("{}, {} entries", each.value("folder", ""), each["entries"].dump()));
  }
  if (const Json& remote = stats["remote"]; !remote.is_null()) {
    print("remote",
          fmt::format("{}, {}", remote.value("url", ""),
                      remote["problem"].is_null() ? "answering" : remote.value("problem", "")));
  }
}

int finish_cleaning(runtime::Context& context, const cache::RemovalCounts& removed,
                    const Arguments& arguments) {
  jit::remove_abandoned_scratch(context.settings().builder.toolchain.fallback_scratch);
  if (arguments.json) {
    print_json({{"removed", removed.entries},
                {"bytes", removed.bytes},
                {"temporary_files", removed.temporary_files}});
  } else {
    fmt::print("removed {} ({}){}\n", count_of_entries(removed.entries), size_text(removed.bytes),
               removed.temporary_files == 0
                   ? ""
                   : fmt::format(" and {} temporary files", removed.temporary_files));
  }
  return kDone;
}

}  // namespace

int cache_stats(runtime::Context& context, const Arguments& arguments) {
  const cache::DiskCache& disk = context.builder().tiers().own();
  const cache::CacheSettings& settings = context.settings().builder.cache;
  const std::vector<ListedEntry> listing = list_entries(disk);
  uint64_t bytes = 0;
  size_t unusable = 0;
  std::map<std::string, size_t> targets;
  std::map<std::string, size_t> compilers;
  for (const ListedEntry& listed : listing) {
    bytes += listed.file.size;
    if (listed.health != Health::good) {
      ++unusable;
      continue;
    }
    ++targets[listed.target];
    ++compilers[listed.producer];
  }
  Json read_only = Json::array();
  for (const std::filesystem::path& path : settings.read_only) {
    const std::vector<ListedEntry> others = list_entries(cache::DiskCache(path, settings.trust));
    read_only.push_back(
        {{"folder", path.string()},
         {"entries", std::ranges::count(others, Health::good, &ListedEntry::health)}});
  }
  const Json stats{
      {"folder", disk.folders().empty() ? "" : disk.folders()[0].path().string()},
      {"entries", listing.size() - unusable},
      {"unusable", unusable},
      {"bytes", bytes},
      {"max_bytes", disk.max_size() == cache::kNoLimit ? Json() : Json(disk.max_size())},
      {"targets", targets},
      {"compilers", compilers},
      {"read_only", read_only},
      {"remote", remote_status(context.builder().tiers().remote())}};
  arguments.json ? print_json(stats) : print_stats(stats);
  return kDone;
}

int cache_list(runtime::Context& context, const Arguments& arguments) {
  Json entries = Json::array();
  for (const ListedEntry& listed : list_entries(own_cache(context))) {
    if (arguments.json) {
      entries.push_back({{"key", listed.file.key.hex()},
                         {"status", name_of(listed.health)},
                         {"kernel", listed.kernel},
                         {"target", listed.target},
                         {"compiler", listed.producer},
                         {"bytes", listed.file.size},
                         {"last_used", last_used(listed)},
                         {"path", listed.path.string()}});
      continue;
    }
    const std::string_view compiler =
        std::string_view(listed.producer).substr(0, listed.producer.find(':'));
    fmt::print(
        "{:.8}  {:>9}  {}  {}\n", listed.file.key.hex(), size_text(listed.file.size),
        last_used(listed),
        listed.health != Health::good
            ? name_of(listed.health)
            : printable(fmt::format("{:<6}  {:<13}  {}", compiler, listed.target, listed.kernel)));
  }
  if (arguments.json) print_json({{"entries", entries}});
  return kDone;
}

int cache_verify(runtime::Context& context, const Arguments& arguments) {
  const std::vector<ListedEntry> listing = list_entries(own_cache(context));
  if (const auto& folder = context.settings().builder.cache.folder;
      !std::filesystem::exists(folder)) {
    fail(WAVECAST_IO_ERROR, "there is no cache at '{}'", folder.string());
  }
  Json problems = Json::array();
  for (const ListedEntry& listed : listing) {
    if (listed.health == Health::good) continue;
    problems.push_back({{"path", listed.path.string()},
                        {"status", name_of(listed.health)},
                        {"problem", listed.problem}});
    if (!arguments.json) fmt::print("{}\n", printable(listed.problem));
  }
  const size_t good = listing.size() - problems.size();
  if (arguments.json) {
    print_json({{"good", good}, {"bad", problems.size()}, {"problems", problems}});
  } else {
    fmt::print("{} good, {} bad{}\n", good, problems.size(),
               std::ranges::count(listing, Health::damaged, &ListedEntry::health) > 0
                   ? "; 'wavecast cache prune' removes the damaged"
                   : "");
  }
  return problems.empty() ? kDone : kFailed;
}

int cache_prune(runtime::Context& context, const Arguments& arguments) {
  cache::DiskCache& disk = own_cache(context);
  // --max-size 0 removes everything, whereas in WAVECAST_CACHE_MAX_SIZE 0 means no limit.
  const uint64_t max_size = arguments.max_size.empty() ? disk.max_size()
                            : parse_size(arguments.max_size) == 0
                                ? 0
                                : runtime::parse_size_limit("--max-size", arguments.max_size);
  std::optional<Seconds> max_unused;
  if (arguments.unused_days) max_unused = std::chrono::days(1) * *arguments.unused_days;
  return finish_cleaning(context, disk.prune(max_size, max_unused), arguments);
}

int cache_clear(runtime::Context& context, const Arguments& arguments) {
  return finish_cleaning(context, own_cache(context).clear(), arguments);
}

}  // namespace wavecast::cli
