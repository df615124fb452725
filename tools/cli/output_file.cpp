#include "tools/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

#include "base/error.h"

namespace wavecast::cli {
namespace {

namespace fs = std::filesystem;

// SIGBUS is raised if an input file is truncated while it is mapped.
constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGBUS};

std::atomic<const char*> unfinished_file = nullptr;

void remove_and_reraise(int signal) {
  if (const char* path = unfinished_file) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

fs::path resolve(const fs::path& path, OutputFile::Links links) {
  std::error_code error;
  if (!fs::exists(path, error)) return path;
  // The rename would replace a device such as /dev/null, or a file that is meant to be read-only.
  if (!fs::is_regular_file(path)) {
    fail(WAVECAST_IO_ERROR, "cannot write '{}': it is not a regular file", path.string());
  }
  if (links == OutputFile::Links::replaced && fs::is_symlink(path)) return path;
  if (access(path.c_str(), W_OK) != 0) throw_errno("cannot write", path);
  return fs::canonical(path);
}

// As far as the process is allowed to. A link's target lends its permissions, but not its owner.
void copy_owner_and_mode(const fs::path& old, int file) {
  struct stat target{};
  struct stat own{};
  if (stat(old.c_str(), &target) != 0 || lstat(old.c_str(), &own) != 0) return;
  if (fchown(file, own.st_uid, own.st_gid) != 0) std::ignore = fchown(file, -1, own.st_gid);
  fchmod(file, (target.st_mode & ALLPERMS) | (S_ISLNK(own.st_mode) ? S_IWUSR : 0));
}

}  // namespace

OutputFile::OutputFile(const fs::path& path, Links links)
    : file_(resolve(path, links), AtomicFile::Unnamed{}) {
  copy_owner_and_mode(resolve(path, links), file_.descriptor());
  unfinished_file = file_.temporary_path().c_str();
  for (const int signal : kSignals) {
    if (std::signal(signal, remove_and_reraise) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

OutputFile::~OutputFile() { unfinished_file = nullptr; }

void OutputFile::reserve(uint64_t size) const {
  std::ignore = fallocate(file_.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
}

void OutputFile::start_flushing() const {
  sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void OutputFile::commit() {
  file_.sync();
  file_.commit();
}

}  // namespace wavecast::cli
