#include "cache/disk/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/atomic_file.h"

namespace wavecast::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".wavecast";
constexpr int kFolderFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;

std::string name_of(const Digest& key) { return key.hex().append(kExtension); }

LoadResult refusal(Health health, const fs::path& path, std::string_view reason) {
  return {.health = health, .problem = fmt::format("'{}': {}", path.string(), reason)};
}

template <class Path>
LoadResult failure_to_open(Path path) {
  const int error = errno;
  if (error == ENOENT || error == ENOTDIR) return {};
  return refusal(Health::unreadable, path(), std::generic_category().message(error));
}

// Spares the file if another process has replaced it with a good one since it was read.
void remove_if_same(int folder, const std::string& name, const struct stat& read) {
  struct stat now{};
  if (fstatat(folder, name.c_str(), &now, AT_SYMLINK_NOFOLLOW) == 0 && now.st_ino == read.st_ino) {
    unlinkat(folder, name.c_str(), 0);
  }
}

}  // namespace

std::string Folder::subfolder_of(const std::string& name) const {
  return fmt::format("{}/{:.2}", path_, name);
}

fs::path Folder::path_of(const Digest& key) const {
  const std::string name = name_of(key);
  return fs::path(subfolder_of(name)) / name;
}

// Trust is checked on the open descriptors of the file and its folder, not on paths. So whoever
// controls the folders above them can hide an entry, but cannot swap one in.
LoadResult Folder::load(const Digest& key, LoadMode mode) const {
  const std::string name = name_of(key);
  const auto path = [&] { return path_of(key); };
  const FileDescriptor subfolder(open(subfolder_of(name).c_str(), kFolderFlags));
  if (subfolder.get() < 0) return failure_to_open(path);
  // O_NONBLOCK keeps a named pipe from blocking the open.
  const FileDescriptor file(
      openat(subfolder.get(), name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(subfolder.get(), &status) != 0) return failure_to_open(path);
  if (const std::string reason = trust_.untrusted_writer(subfolder.get(), status);
      !reason.empty()) {
    return refusal(Health::untrusted, subfolder_of(name), reason);
  }
  if (fstat(file.get(), &status) != 0) return failure_to_open(path);
  if (const std::string reason = trust_.untrusted_writer(file.get(), status); !reason.empty()) {
    return refusal(Health::untrusted, path(), reason);
  }

  std::string stored;
  if (S_ISREG(status.st_mode) && std::cmp_less_equal(status.st_size, kMaxEntrySize) &&
      !read_up_to(file.get(), status.st_size, stored)) {
    return failure_to_open(path);
  }
  if (std::optional<Entry> entry = deserialize(stored); entry && entry->key == key) {
    if (mode == LoadMode::serve) futimens(file.get(), nullptr);
    return {.health = Health::good, .entry = *std::move(entry)};
  }
  if (is_newer_entry(stored)) return refusal(Health::newer, path(), "it is of a newer format");
  if (mode == LoadMode::serve) remove_if_same(subfolder.get(), name, status);
  return refusal(Health::damaged, path(), "it is damaged");
}

std::vector<EntryFile> Folder::files() const {
  std::vector<EntryFile> found;
  for (const std::string& subfolder : names_in(path_)) {
    if (subfolder.size() != 2 || !from_hex(subfolder)) continue;
    const fs::path path = fs::path(path_) / subfolder;
    const FileDescriptor folder(open(path.c_str(), kFolderFlags | O_NOFOLLOW));
    if (folder.get() < 0) continue;
    for (const std::string& name : names_in(path)) {
      const std::optional<Digest> key = Digest::from_hex(name.substr(0, 2 * sizeof(Digest)));
      struct stat status{};
      if (key && name == name_of(*key) && name.starts_with(subfolder) &&
          fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
          S_ISREG(status.st_mode)) {
        found.push_back({.key = *key,
                         .size = static_cast<uint64_t>(status.st_size),
                         .last_used = to_file_time(status.st_mtim),
                         .last_changed = to_file_time(status.st_ctim)});
      }
    }
  }
  return found;
}

std::vector<EntryFile> Folder::files_with_corrected_dates() const {
  std::vector<EntryFile> found = files();
  // The clock is read after the listing, so that what another process has just stored is not ahead.
  const FileTime now = file_system_now(path_);
  for (EntryFile& file : found) {
    if (file.last_used <= now) continue;
    // A file that was copied in with its date counts as used when it arrived.
    file.last_used = std::min(file.last_changed, now);
    const auto seconds = std::chrono::floor<std::chrono::seconds>(file.last_used);
    const timespec date{.tv_sec = seconds.count(), .tv_nsec = (file.last_used - seconds).count()};
    const std::array access_and_modification{date, date};
    utimensat(AT_FDCWD, path_of(file.key).c_str(), access_and_modification.data(),
              AT_SYMLINK_NOFOLLOW);
  }
  return found;
}

std::string Folder::untrusted_writer() const {
  const FileDescriptor folder(open(path_.c_str(), kFolderFlags));
  struct stat status{};
  return fstat(folder.get(), &status) == 0 ? trust_.untrusted_writer(folder.get(), status) : "";
}

void Folder::make_trusted_folder(const fs::path& path, mode_t mode) const {
  if (mkdir(path.c_str(), trusted_mode(mode)) != 0 && errno != EEXIST) {
    throw_errno("cannot create", path);
  }
  const FileDescriptor folder(open(path.c_str(), kFolderFlags));
  struct stat status{};
  if (folder.get() < 0 || fstat(folder.get(), &status) != 0) throw_errno("cannot write to", path);
  std::string reason = trust_.untrusted_writer(folder.get(), status);
  // A symbolic link's owner chose its target, so must be trusted too. A link's mode means nothing.
  if (reason.empty() && lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode)) {
    status.st_mode = 0;
    reason = trust_.untrusted_writer(folder.get(), status);
  }
  if (reason.empty()) return;
  throw std::system_error(
      EPERM, std::generic_category(),
      fmt::format("cannot use '{}', since {} and WAVECAST_CACHE_TRUST does not allow that",
                  path.string(), reason));
}

void Folder::create(mode_t mode) const {
  std::error_code error;
  const fs::path parent = (path() / "").parent_path().parent_path();
  fs::create_directories(parent, error);
  if (error) throw std::system_error(error, fmt::format("cannot create '{}'", parent.string()));
  make_trusted_folder(path_, mode);
}

int64_t Folder::store(const Entry& entry) const {
  const fs::path path = path_of(entry.key);
  const std::string stored = serialize(entry);
  if (stored.size() > kMaxEntrySize) {
    errno = EFBIG;
    throw_errno("cannot write", path);
  }
  make_trusted_folder(path.parent_path(), 0777);
  AtomicFile file(path, trusted_mode(0666), path_);
  file.write(stored);
  struct stat old{};
  lstat(path.c_str(), &old);
  file.commit();
  return std::ssize(stored) - old.st_size;
}

void Folder::remove(const Digest& key) const {
  const std::string name = name_of(key);
  const FileDescriptor subfolder(open(subfolder_of(name).c_str(), kFolderFlags | O_NOFOLLOW));
  if ((subfolder.get() < 0 || unlinkat(subfolder.get(), name.c_str(), 0) != 0) && errno != ENOENT) {
    throw_errno("cannot remove", path_of(key));
  }
}

}  // namespace wavecast::cache
