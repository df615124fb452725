#include "cache/disk/disk_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <system_error>

#include "base/atomic_file.h"
#include "base/fields.h"
#include "base/size.h"

namespace wavecast::cache {
namespace {

namespace fs = std::filesystem;

// The ledger file holds the cache's total size, so that a store need not list the cache. It also
// carries the byte-range locks: byte 0 guards the total, and each key hashes to an offset far past
// the end of the file.
constexpr std::string_view kLedgerName = ".wavecast-ledger";

struct Ledger {
  int64_t bytes = 0;
  int64_t counted_at = 0;  // when the files were last listed, in seconds since 1970

  // The total is trusted for a day, so files copied in or deleted by hand are noticed in the end.
  [[nodiscard]] bool is_recent() const {
    constexpr int64_t kDay = 86400;
    const int64_t now = time(nullptr);
    return bytes >= 0 && bytes < INT64_MAX / 2 && counted_at > now - kDay &&
           counted_at < now + kDay;
  }
};

void remove(const Folder& folder, const EntryFile& file, RemovalCounts& removed) {
  folder.remove(file.key);
  ++removed.entries;
  removed.bytes += file.size;
}

// If the files come to more than `limit`, removes the least recently used until `goal` holds, and
// those of `preferred` only after all others. Returns the size of the rest.
uint64_t evict(const Folder& folder, uint64_t limit, uint64_t goal,
               const std::set<Digest>& preferred, RemovalCounts& removed) {
  std::vector<EntryFile> files = folder.files_with_corrected_dates();
  uint64_t total = 0;
  for (const EntryFile& file : files) total += file.size;
  if (total <= limit) return total;
  std::ranges::sort(files, std::greater{}, &EntryFile::last_used);
  std::ranges::stable_partition(
      files, [&](const EntryFile& file) { return preferred.contains(file.key); });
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
  uses_user_subfolder_ = !folders_[0].untrusted_writer().empty();
  if (uses_user_subfolder_) std::swap(folders_[0], folders_[1]);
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
  // A user's subfolder is private, but root's stays readable: root warms it for the other users.
  folders_[0].create(uses_user_subfolder_ && geteuid() != 0 ? 0700 : 0777);
}

// Anyone who can read the ledger could block its locks, so only its writers may read it.
FileDescriptor DiskCache::open_ledger() const {
  const Folder& own = folders_[0];
  return FileDescriptor(open((own.path() / kLedgerName).c_str(),
                             O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                             own.trusted_mode(0666) == 0666 ? 0666 : 0600));
}

DiskCache::CompileLock DiskCache::lock_key(const Digest& key, const Deadline& deadline) const {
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

void DiskCache::mark_used(const Digest& key) {
  const std::scoped_lock lock(mutex_);
  last_uses_[key] = std::chrono::steady_clock::now();
}

std::set<Digest> DiskCache::recently_used_keys() {
  const auto since = std::chrono::steady_clock::now() - std::chrono::hours(1);
  const std::scoped_lock lock(mutex_);
  std::set<Digest> keys;
  for (const auto& [key, used_at] : last_uses_) {
    if (used_at > since) keys.insert(key);
  }
  return keys;
}

LoadResult DiskCache::serve(const Digest& key) {
  LoadResult loaded = folders_.at(0).load(key, LoadMode::serve);
  if (loaded.health == Health::good) mark_used(key);
  return loaded;
}

void DiskCache::store(const Entry& entry) {
  mark_used(entry.key);
  // Retried, since someone may delete the folders or the temporary file at any moment.
  for (int tries = 3;; --tries) {
    try {
      create();
      if (!has_removed_abandoned_files_.test_and_set()) remove_abandoned_files(folders_[0].path());
      update_ledger_and_evict(folders_[0].store(entry));
      return;
    } catch (const std::system_error& error) {
      if (tries == 0 || error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

// If the lock cannot be had, an update may be lost. That only delays eviction until the next
// listing.
void DiskCache::update_ledger_and_evict(int64_t growth) {
  const FileLock lock(open_ledger());
  std::ignore = lock.acquire(0, Deadline(Seconds(0.5)));
  Ledger ledger;
  const bool is_known = pread(lock.fd(), &ledger, sizeof(ledger), 0) == sizeof(ledger);
  if (is_known && ledger.is_recent() && std::cmp_less_equal(ledger.bytes + growth, max_size_)) {
    ledger.bytes += growth;
  } else {
    // Evicting to a tenth under the limit keeps these listings rare.
    RemovalCounts removed;
    ledger = {
        .bytes = static_cast<int64_t>(evict(folders_[0], max_size_, max_size_ - max_size_ / 10,
                                            recently_used_keys(), removed)),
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

RemovalCounts DiskCache::prune(uint64_t max_size, std::optional<Seconds> max_unused) {
  RemovalCounts removed;
  for (const Folder& folder : writable_folders()) {
    removed.temporary_files += remove_abandoned_files(folder.path());
    const std::vector<EntryFile> files = folder.files_with_corrected_dates();
    const FileTime now = file_system_now(folder.path());
    for (const EntryFile& file : files) {
      const bool is_too_old = max_unused && file.last_used <= now - *max_unused;
      if (is_too_old || folder.load(file.key).health == Health::damaged) {
        remove(folder, file, removed);
      }
    }
    max_size -= evict(folder, max_size, max_size, {}, removed);
    // An empty ledger makes the next store list the cache.
    const FileDescriptor emptied(open((folder.path() / kLedgerName).c_str(),
                                      O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  }
  return removed;
}

RemovalCounts DiskCache::clear() {
  RemovalCounts removed;
  for (const Folder& folder : writable_folders()) {
    removed.temporary_files += remove_abandoned_files(folder.path());
    std::set<fs::path> subfolders;
    for (const EntryFile& file : folder.files()) {
      remove(folder, file, removed);
      subfolders.insert(folder.path_of(file.key).parent_path());
    }
    for (const fs::path& subfolder : subfolders) rmdir(subfolder.c_str());
    unlink((folder.path() / kLedgerName).c_str());
  }
  return removed;
}

}  // namespace wavecast::cache
