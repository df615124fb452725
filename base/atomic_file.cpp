#include "base/atomic_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "base/digest.h"
#include "base/file_lock.h"

namespace wavecast {
namespace {

constexpr std::string_view kPrefix = ".wavecast-";
constexpr std::string_view kSuffix = ".tmp";
constexpr size_t kRandomDigits = 16;

bool is_temporary_name(std::string_view name) {
  return name.size() == kPrefix.size() + kRandomDigits + kSuffix.size() &&
         name.starts_with(kPrefix) && name.ends_with(kSuffix) &&
         from_hex(name.substr(kPrefix.size(), kRandomDigits));
}

// A living writer holds a lock on its temporary file. On a file system without locks, only the
// file's age can tell whether the writer is dead.
bool is_abandoned(const std::filesystem::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  const LockResult result = try_lock_byte(file.get(), 0);
  if (result != LockResult::unsupported) return result == LockResult::taken;
  return to_file_time(status.st_mtim) < file_system_now(path.parent_path()) - std::chrono::hours(1);
}

std::string link_to(const FileDescriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path path, mode_t mode,
                       const std::filesystem::path& staging)
    : path_(std::move(path)) {
  // A random name, since process ids repeat across the hosts that share a folder.
  std::random_device random;
  temporary_ = (staging.empty() ? path_.parent_path() : staging) /
               fmt::format("{}{:08x}{:08x}{}", kPrefix, random(), random(), kSuffix);
  create(mode);
}

AtomicFile::AtomicFile(std::filesystem::path path, Unnamed /*tag*/) : path_(std::move(path)) {
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  // The name starts with a hash of the file's, so that the writers of other files are left alone.
  const std::string prefix =
      fmt::format("{}{:.8}", kPrefix, Digest::of(path_.filename().string()).hex());
  temporary_ = folder / fmt::format("{}{:08x}{}", prefix, std::random_device()(), kSuffix);
  remove_abandoned_files(folder, prefix);
  file_ = FileDescriptor(open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
  is_unnamed_ = file_.get() >= 0 && access(link_to(file_).c_str(), F_OK) == 0;
  if (!is_unnamed_) create(0666);
}

void AtomicFile::create(mode_t mode) {
  file_ = FileDescriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file_.get() < 0) throw_errno("cannot write", path_);
  try_lock_byte(file_.get(), 0);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno("cannot write", path_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void AtomicFile::sync() {
  if (fsync(file_.get()) != 0) throw_errno("cannot write", path_);
}

void AtomicFile::commit() {
  if (is_unnamed_) {
    try_lock_byte(file_.get(), 0);
    if (linkat(AT_FDCWD, link_to(file_).c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) !=
        0) {
      throw_errno("cannot write", path_);
    }
  }
  // A network file system may report a full disk only at a close. Closing a duplicate of the
  // descriptor gets that report, and keeps the lock that marks the file as in use.
  if (close(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0)) != 0 ||
      rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw_errno("cannot write", path_);
  }
  temporary_.clear();
  file_ = FileDescriptor();
}

size_t remove_abandoned_files(const std::filesystem::path& staging, std::string_view prefix) {
  size_t count = 0;
  for (const std::string& name : names_in(staging)) {
    const std::filesystem::path path = staging / name;
    if (!name.starts_with(prefix) || !is_temporary_name(name)) continue;
    if (is_abandoned(path) && unlink(path.c_str()) == 0) ++count;
  }
  return count;
}

}  // namespace wavecast
