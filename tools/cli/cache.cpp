// `cache stats`, `list`, `verify`, `prune` and `clear`.
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cache/size.h"
#include "jit/scratch.h"
#include "runtime/cache_settings.h"
#include "tools/cli/cache_common.h"

namespace wavecast::cli {
namespace {

using cache::Health;

constexpr int64_t kNanoseconds = 1'000'000'000;

struct Row {
  std::filesystem::path path;
  cache::EntryFile file;
  Health health;
  std::string problem;
  std::string kernel;
  std::string target;
  std::string producer;
};

std::vector<Row> survey(const cache::DiskCache& disk) {
  std::vector<Row> rows;
  for (const cache::Folder& folder : disk.folders()) {
    for (const cache::EntryFile& file : folder.files()) {
      const cache::Loaded loaded = folder.load(file.key);
      if (loaded.health == Health::absent) continue;
      const std::string& label = loaded.entry.label;
      constexpr std::string_view kFor = " for ";
      const size_t split = label.rfind(kFor);
      rows.push_back({.path = folder.path_of(file.key),
                      .file = file,
                      .health = loaded.health,
                      .problem = loaded.problem,
                      .kernel = label.substr(0, split),
                      .target = split == std::string::npos ? "" : label.substr(split + kFor.size()),
                      .producer = loaded.entry.producer});
    }
  }
  std::ranges::sort(rows, {},
                    [](const Row& row) { return std::tie(row.target, row.kernel, row.path); });
  return rows;
}

const char* name_of(Health health) {
  constexpr std::array kNames = {"good", "absent", "damaged", "newer", "untrusted", "unreadable"};
  return kNames.at(static_cast<size_t>(health));
}

std::string last_used(const Row& row) {
  return fmt::format("{:%FT%TZ}",
                     fmt::gmtime(static_cast<time_t>(row.file.last_used / kNanoseconds)));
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
  print("size", fmt::format("{} of {}", cache::size_text(stats["bytes"]),
                            stats["max_bytes"].is_null() ? "no limit"
                                                         : cache::size_text(stats["max_bytes"])));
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

int finish_cleaning(runtime::Context& context, const cache::Removed& removed,
                    const Arguments& arguments) {
  jit::remove_abandoned_scratch(context.settings().builder.toolchain.spare_scratch);
  if (arguments.json) {
    print_json({{"removed", removed.entries},
                {"bytes", removed.bytes},
                {"temporary_files", removed.temporary_files}});
  } else {
    fmt::print("removed {} ({}){}\n", count_of_entries(removed.entries),
               cache::size_text(removed.bytes),
               removed.temporary_files == 0
                   ? ""
                   : fmt::format(" and {} temporary files", removed.temporary_files));
  }
  return kDone;
}

}  // namespace

int cache_stats(runtime::Context& context, const Arguments& arguments) {
  const cache::DiskCache& disk = context.builder().tiers().own();
  const cache::Settings& settings = context.settings().builder.cache;
  const std::vector<Row> rows = survey(disk);
  uint64_t bytes = 0;
  size_t unusable = 0;
  std::map<std::string, size_t> targets;
  std::map<std::string, size_t> compilers;
  for (const Row& row : rows) {
    bytes += row.file.size;
    if (row.health != Health::good) {
      ++unusable;
      continue;
    }
    ++targets[row.target];
    ++compilers[row.producer];
  }
  Json read_only = Json::array();
  for (const std::filesystem::path& path : settings.read_only) {
    const std::vector<Row> others = survey(cache::DiskCache(path, settings.trust));
    read_only.push_back({{"folder", path.string()},
                         {"entries", std::ranges::count(others, Health::good, &Row::health)}});
  }
  const Json stats{
      {"folder", disk.folders().empty() ? "" : disk.folders()[0].path().string()},
      {"entries", rows.size() - unusable},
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
  for (const Row& row : survey(own_cache(context))) {
    if (arguments.json) {
      entries.push_back({{"key", row.file.key.hex()},
                         {"status", name_of(row.health)},
                         {"kernel", row.kernel},
                         {"target", row.target},
                         {"compiler", row.producer},
                         {"bytes", row.file.size},
                         {"last_used", last_used(row)},
                         {"path", row.path.string()}});
      continue;
    }
    const std::string_view compiler =
        std::string_view(row.producer).substr(0, row.producer.find(':'));
    fmt::print("{:.8}  {:>9}  {}  {}\n", row.file.key.hex(), cache::size_text(row.file.size),
               last_used(row),
               row.health != Health::good
                   ? name_of(row.health)
                   : printable(fmt::format("{:<6}  {:<13}  {}", compiler, row.target, row.kernel)));
  }
  if (arguments.json) print_json({{"entries", entries}});
  return kDone;
}

int cache_verify(runtime::Context& context, const Arguments& arguments) {
  const std::vector<Row> rows = survey(own_cache(context));
  if (const auto& folder = context.settings().builder.cache.folder;
      !std::filesystem::exists(folder)) {
    fail(WAVECAST_IO_ERROR, "there is no cache at '{}'", folder.string());
  }
  Json problems = Json::array();
  for (const Row& row : rows) {
    if (row.health == Health::good) continue;
    problems.push_back(
        {{"path", row.path.string()}, {"status", name_of(row.health)}, {"problem", row.problem}});
    if (!arguments.json) fmt::print("{}\n", printable(row.problem));
  }
  const size_t good = rows.size() - problems.size();
  if (arguments.json) {
    print_json({{"good", good}, {"bad", problems.size()}, {"problems", problems}});
  } else {
    fmt::print("{} good, {} bad{}\n", good, problems.size(),
               std::ranges::count(rows, Health::damaged, &Row::health) > 0
                   ? "; 'wavecast cache prune' removes the damaged"
                   : "");
  }
  return problems.empty() ? kDone : kFailed;
}

int cache_prune(runtime::Context& context, const Arguments& arguments) {
  cache::DiskCache& disk = own_cache(context);
  // Here a size of 0 means what it says.
  const uint64_t max_size = arguments.max_size.empty() ? disk.max_size()
                            : cache::parse_size(arguments.max_size) == 0
                                ? 0
                                : runtime::parse_size_limit("--max-size", arguments.max_size);
  if (!arguments.unused_days) return finish_cleaning(context, disk.prune(max_size), arguments);
  const auto oldest = std::chrono::system_clock::now().time_since_epoch() -
                      cache::Seconds(*arguments.unused_days * 86400);
  return finish_cleaning(
      context, disk.prune(max_size, std::chrono::floor<std::chrono::nanoseconds>(oldest).count()),
      arguments);
}

int cache_clear(runtime::Context& context, const Arguments& arguments) {
  return finish_cleaning(context, own_cache(context).clear(), arguments);
}

}  // namespace wavecast::cli
