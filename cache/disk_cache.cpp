#include "cache/disk_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>
#include <system_error>

#include "cache/atomic_file.h"
#include "cache/fields.h"
#include "cache/size.h"

namespace wavecast::cache {
namespace {

namespace fs = std::filesystem;

// A file that holds a running total, so that a store need not list the cache. Its first byte is
// the lock on that total, and each key has a byte far past its end.
constexpr std::string_view kLedgerName = ".wavecast-ledger";

struct Ledger {
  int64_t bytes = 0;
  int64_t counted_at = 0;  // in seconds since 1970

  // Files that were copied in or deleted by hand are noticed at the next count.
  [[nodiscard]] bool is_recent() const {
    constexpr int64_t kDay = 86400;
    const int64_t now = time(nullptr);
    return bytes >= 0 && bytes < INT64_MAX / 2 && counted_at > now - kDay &&
           counted_at < now + kDay;
  }
};

void remove(const Folder& folder, const EntryFile& file, Removed& removed) {
  folder.remove(file.key);
  ++removed.entries;
  removed.bytes += file.size;
}

// If the files come to more than `limit`, removes the least recently used until `goal` holds.
// Returns the size of the rest.
uint64_t evict(const Folder& folder, uint64_t limit, uint64_t goal, Removed& removed) {
  std::vector<EntryFile> files = folder.files();
  uint64_t total = 0;
  for (const EntryFile& file : files) total += file.size;
  if (total <= limit) return total;
  std::ranges::sort(files, std::greater{}, &EntryFile::last_used);
  for (; total > goal; files.pop_back()) {
    remove(folder, files.back(), removed);
    total -= files.back().size;
  }
  return total;
}

}  // namespace

DiskCache::DiskCache(const fs::path& path, const Trust& trust, uint64_t max_size)
    : max_size_(max_size) {
  if (path.empty()) return;
  const auto subfolder = [&](uid_t user) { return path / fmt::format("user-{}", user); };
  folders_ = {{path, trust}, {subfolder(geteuid()), trust}};
  is_private_ = !folders_[0].objection().empty();
  if (is_private_) std::swap(folders_[0], folders_[1]);
  std::set<uid_t> others(trust.users.begin(), trust.users.end());
  others.insert(0);
  others.erase(geteuid());
  for (const uid_t user : others) folders_.emplace_back(subfolder(user), trust);
}

void DiskCache::create() const {
  if (folders_.empty()) {
    throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory),
                            "there is no home folder to hold the cache");
  }
  // What root warms there is for the other users to read.
  folders_[0].create(is_private_ && geteuid() != 0 ? 0700 : 0777);
}

// Whoever can read it can hold up its locks, so only those who may write it can.
FileDescriptor DiskCache::open_ledger() const {
  const Folder& own = folders_[0];
  return FileDescriptor(open((own.path() / kLedgerName).c_str(),
                             O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                             own.guarded(0666) == 0666 ? 0666 : 0600));
}

DiskCache::Claim DiskCache::claim(const Digest& key, const Deadline& deadline) const {
  try {
    create();
  } catch (const std::system_error&) {
    return {.result = LockResult::unsupported};
  }
  std::string_view bytes = key.view();
  const int64_t offset = 1 + static_cast<int64_t>(take_number<uint64_t>(bytes).value_or(0) >> 2);
  auto lock = std::make_unique<FileLock>(open_ledger());
  const LockResult result = lock->acquire(offset, deadline);
  return {.lock = std::move(lock), .result = result};
}

void DiskCache::store(const Entry& entry) {
  // The folders or the temporary file may be deleted at any moment.
  for (int tries = 3;; --tries) {
    try {
      create();
      if (!has_swept_.test_and_set()) remove_abandoned_files(folders_[0].path());
      count(folders_[0].store(entry));
      return;
    } catch (const std::system_error& error) {
      if (tries == 0 || error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

// Without the lock an update may be lost, which puts off an eviction until the next count.
void DiskCache::count(int64_t growth) {
  const FileLock lock(open_ledger());
  std::ignore = lock.acquire(0, Deadline(Seconds(0.5)));
  Ledger ledger;
  const bool is_known = pread(lock.fd(), &ledger, sizeof(ledger), 0) == sizeof(ledger);
  if (is_known && ledger.is_recent() && std::cmp_less_equal(ledger.bytes + growth, max_size_)) {
    ledger.bytes += growth;
  } else {
    // Making a tenth more room than is needed keeps counts rare.
    Removed removed;
    ledger = {.bytes = static_cast<int64_t>(
                  evict(folders_[0], max_size_, max_size_ - max_size_ / 10, removed)),
              .counted_at = time(nullptr)};
    evictions_ += removed.entries;
  }
  std::ignore = pwrite(lock.fd(), &ledger, sizeof(ledger), 0);
}

std::string DiskCache::eviction_notice() const {
  return fmt::format(
      "older entries were evicted, {} in all, to keep to the limit of {}, which is "
      "WAVECAST_CACHE_MAX_SIZE",
      evictions(), size_text(max_size_));
}

std::span<const Folder> DiskCache::writable_folders() const {
  return folders().first(std::min<size_t>(folders_.size(), 2));
}

Removed DiskCache::prune(uint64_t max_size, int64_t oldest) {
  Removed removed;
  for (const Folder& folder : writable_folders()) {
    removed.temporary_files += remove_abandoned_files(folder.path());
    for (const EntryFile& file : folder.files()) {
      if (file.last_used < oldest || folder.load(file.key).health == Health::damaged) {
        remove(folder, file, removed);
      }
    }
    max_size -= evict(folder, max_size, max_size, removed);
    // The next store counts afresh.
    const FileDescriptor emptied(open((folder.path() / kLedgerName).c_str(),
                                      O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  }
  return removed;
}

Removed DiskCache::clear() {
  Removed removed;
  for (const Folder& folder : writable_folders()) {
    removed.temporary_files += remove_abandoned_files(folder.path());
    std::set<fs::path> shards;
    for (const EntryFile& file : folder.files()) {
      remove(folder, file, removed);
      shards.insert(folder.path_of(file.key).parent_path());
    }
    for (const fs::path& shard : shards) rmdir(shard.c_str());
    unlink((folder.path() / kLedgerName).c_str());
  }
  return removed;
}

}  // namespace wavecast::cache
