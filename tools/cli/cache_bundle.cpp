// `cache export` and `cache import`.
#include <unistd.h>

#include "base/size.h"
#include "cache/bundle.h"
#include "tools/cli/cache_common.h"
#include "tools/cli/output_file.h"

namespace wavecast::cli {
namespace {

using cache::Health;

std::map<Digest, cache::Entry> gather_entries(runtime::Context& context) {
  std::map<Digest, cache::Entry> entries;
  for (const cache::Tiers::TierFolder& where : context.builder().tiers().folders()) {
    for (const cache::EntryFile& file : where.folder->files()) {
      cache::LoadResult loaded = where.folder->load(file.key);
      if (loaded.health == Health::good) {
        entries.emplace(file.key, std::move(loaded.entry));
      } else if (loaded.health != Health::absent) {
        context.settings().log.warn("leaving out " + loaded.problem);
      }
    }
  }
  return entries;
}

// Appends every entry's key to `keys`, and returns how many entries were new.
size_t store_all(const cache::Bundle& bundle, cache::DiskCache& disk, std::vector<Digest>& keys) {
  size_t stored = 0;
  bundle.for_each([&](const cache::Entry& entry) {
    keys.push_back(entry.key);
    if (disk.serve(entry.key).entry == entry) return;
    disk.store(entry);
    ++stored;
  });
  return stored;
}

// Storing the later entries may have evicted earlier ones.
void check_all_are_there(const std::vector<Digest>& keys, const cache::DiskCache& disk) {
  for (const Digest& key : keys) {
    if (disk.folders()[0].load(key).health == Health::good) continue;
    fail(WAVECAST_IO_ERROR,
         "the entries do not fit the cache's limit of {}: raise WAVECAST_CACHE_MAX_SIZE",
         size_text(disk.max_size()));
  }
}

}  // namespace

int cache_export(runtime::Context& context, const Arguments& arguments) {
  const cache::CacheSettings& settings = context.settings().builder.cache;
  const std::map<Digest, cache::Entry> entries = gather_entries(context);
  // Only a warning, since a `warm --shard` may have had nothing to do.
  if (entries.empty()) {
    context.settings().log.warn(
        fmt::format("there are no entries in '{}'", settings.folder.string()));
  }
  std::string bytes;
  try {
    bytes = cache::make_bundle(entries, settings.secret);
  } catch (const cache::BadBundle& error) {
    fail(WAVECAST_IO_ERROR, "cannot make the bundle: {}", error.what());
  }
  if (arguments.output == "-") {
    write_all(STDOUT_FILENO, bytes, "standard output");
    return kDone;
  }
  OutputFile file(arguments.output, OutputFile::Links::followed);
  file.write(bytes);
  file.commit();
  if (arguments.json) {
    print_json({{"entries", entries.size()},
                {"bytes", bytes.size()},
                {"signed", !settings.secret.empty()}});
  } else {
    fmt::print("exported {} in {}, {}\n", count_of_entries(entries.size()), size_text(bytes.size()),
               settings.secret.empty() ? "unsigned" : "signed");
  }
  return kDone;
}

int cache_import(runtime::Context& context, const Arguments& arguments) {
  cache::DiskCache& disk = own_cache(context);
  const std::string& secret = context.settings().builder.cache.secret;
  std::vector<Digest> keys;
  size_t imported = 0;
  for (const std::string& path : arguments.files) {
    const std::string bytes = read_stream(path, cache::kMaxBundleSize);
    try {
      const cache::Bundle bundle(bytes, secret);
      if (bundle.stored_size() > disk.max_size()) {
        throw cache::BadBundle(fmt::format(
            "its entries come to {}, past the cache's limit of {}: raise WAVECAST_CACHE_MAX_SIZE",
            size_text(bundle.stored_size()), size_text(disk.max_size())));
      }
      if (bundle.is_signed() && secret.empty()) {
        context.settings().log.warn(fmt::format(
            "'{}' is signed, but that is not checked without WAVECAST_CACHE_KEY", path));
      }
      imported += store_all(bundle, disk, keys);
    } catch (const cache::BadBundle& error) {
      fail(WAVECAST_IO_ERROR, "refusing '{}': {}", path, error.what());
    }
  }
  if (disk.evictions() > 0) {
    check_all_are_there(keys, disk);
    context.settings().log.warn(disk.eviction_notice());
  }
  if (arguments.json) {
    print_json({{"imported", imported}, {"cached", keys.size() - imported}});
  } else {
    fmt::print("{} imported, {} already cached\n", imported, keys.size() - imported);
  }
  return kDone;
}

}  // namespace wavecast::cli
