// `cache export` and `cache import`.
#include <unistd.h>

#include "cache/bundle.h"
#include "cache/size.h"
#include "tools/cli/cache_common.h"
#include "tools/cli/output_file.h"

namespace wavecast::cli {
namespace {

using cache::Health;

std::map<cache::Digest, cache::Entry> gather(runtime::Context& context) {
  std::map<cache::Digest, cache::Entry> entries;
  for (const cache::Tiers::Place& place : context.builder().tiers().places()) {
    for (const cache::EntryFile& file : place.folder->files()) {
      cache::Loaded loaded = place.folder->load(file.key);
      if (loaded.health == Health::good) {
        entries.emplace(file.key, std::move(loaded.entry));
      } else if (loaded.health != Health::absent) {
        context.settings().log.warn("leaving out " + loaded.problem);
      }
    }
  }
  return entries;
}

// Returns how many were new. Eviction may take some of the bundle to let in the rest.
size_t store_all(const cache::Bundle& bundle, cache::DiskCache& disk) {
  const cache::Folder& folder = disk.folders()[0];
  size_t stored = 0;
  const auto store_if_missing = [&](const cache::Entry& entry) {
    if (folder.load(entry.key, cache::Use::serve).entry == entry) return;
    disk.store(entry);
    ++stored;
  };
  bundle.for_each(store_if_missing);
  if (disk.evictions() == 0) return stored;
  bundle.for_each([&](const cache::Entry& entry) {
    if (folder.load(entry.key).health == Health::good) return;
    fail(WAVECAST_IO_ERROR,
         "the bundle does not fit the cache's limit of {}: raise WAVECAST_CACHE_MAX_SIZE",
         cache::size_text(disk.max_size()));
  });
  return stored;
}

}  // namespace

int cache_export(runtime::Context& context, const Arguments& arguments) {
  const cache::Settings& settings = context.settings().builder.cache;
  const std::map<cache::Digest, cache::Entry> entries = gather(context);
  if (entries.empty()) {
    fail(WAVECAST_IO_ERROR, "there is nothing in '{}' to export: run 'wavecast warm' first",
         settings.folder.string());
  }
  std::string bytes;
  try {
    bytes = cache::make_bundle(entries, settings.secret);
  } catch (const cache::BadBundle& error) {
    fail(WAVECAST_IO_ERROR, "cannot make the bundle: {}", error.what());
  }
  if (arguments.output == "-") {
    cache::write_all(STDOUT_FILENO, bytes, "standard output");
    return kDone;
  }
  OutputFile file(arguments.output);
  file.write(bytes);
  file.commit();
  if (arguments.json) {
    print_json({{"entries", entries.size()},
                {"bytes", bytes.size()},
                {"signed", !settings.secret.empty()}});
  } else {
    fmt::print("exported {} in {}, {}\n", count_of_entries(entries.size()),
               cache::size_text(bytes.size()), settings.secret.empty() ? "unsigned" : "signed");
  }
  return kDone;
}

int cache_import(runtime::Context& context, const Arguments& arguments) {
  cache::DiskCache& disk = own_cache(context);
  const std::string& secret = context.settings().builder.cache.secret;
  size_t entries = 0;
  size_t imported = 0;
  for (const std::string& path : arguments.files) {
    const std::string bytes = cache::read_stream(path, cache::kMaxBundleSize);
    try {
      const cache::Bundle bundle(bytes, secret);
      if (bundle.stored_size() > disk.max_size()) {
        throw cache::BadBundle(fmt::format(
            "its entries come to {}, past the cache's limit of {}: raise WAVECAST_CACHE_MAX_SIZE",
            cache::size_text(bundle.stored_size()), cache::size_text(disk.max_size())));
      }
      if (bundle.is_signed() && secret.empty()) {
        context.settings().log.warn(fmt::format(
            "'{}' is signed, but that is not checked without WAVECAST_CACHE_KEY", path));
      }
      entries += bundle.entry_count();
      imported += store_all(bundle, disk);
    } catch (const cache::BadBundle& error) {
      fail(WAVECAST_IO_ERROR, "refusing '{}': {}", path, error.what());
    }
  }
  if (arguments.json) {
    print_json({{"imported", imported}, {"cached", entries - imported}});
  } else {
    fmt::print("{} imported, {} already cached\n", imported, entries - imported);
  }
  return kDone;
}

}  // namespace wavecast::cli
