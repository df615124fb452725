#include "jit/workers/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "wavecast-scratch-";
constexpr std::string_view kRandomPart = "XXXXXX";

// Makes a private folder in `parent`. Empty on failure, with the cause in errno.
fs::path make_under(const fs::path& parent) {
  constexpr uint64_t kMinFreeBytes = 2 << 20;
  struct statvfs space{};
  if (statvfs(parent.c_str(), &space) != 0) return {};
  // A file system with no fixed size reports zero blocks.
  if (space.f_blocks != 0 &&
      (geteuid() == 0 ? space.f_bfree : space.f_bavail) * space.f_frsize < kMinFreeBytes) {
    errno = ENOSPC;
    return {};
  }
  std::string path = fs::absolute(parent) / std::string(kPrefix).append(kRandomPart);
  return mkdtemp(path.data()) != nullptr ? path : "";
}

}  // namespace

void remove_abandoned_scratch(const fs::path& parent) {
  // A worker's folder is touched before each compile, and no compile may take over an hour.
  const FileTime abandoned_before = file_system_now(parent) - std::chrono::hours(2);
  std::error_code ignored;
  for (fs::directory_iterator each(parent, ignored); each != fs::directory_iterator();
       each.increment(ignored)) {
    const std::string name = each->path().filename();
    struct stat status{};
    if (name.starts_with(kPrefix) && name.size() == kPrefix.size() + kRandomPart.size() &&
        lstat(each->path().c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid() && to_file_time(status.st_mtim) < abandoned_before) {
      fs::remove_all(each->path(), ignored);
    }
  }
}

ScratchFolder::ScratchFolder(const fs::path& last_resort, const Log& log) {
  const std::string variable = environment("TMPDIR");
  const fs::path wanted = variable.empty() ? "/tmp" : variable;
  path_ = make_under(wanted);
  if (path_.empty()) {
    const std::string problem =
        fmt::format("the compiler cannot write to '{}': {}", wanted.string(),
                    std::generic_category().message(errno));
    for (const fs::path& other :
         std::initializer_list<fs::path>{"/tmp", "/var/tmp", "/dev/shm", last_resort}) {
      if (path_.empty()) path_ = make_under(other);
    }
    if (path_.empty()) fail(WAVECAST_IO_ERROR, "{}; set TMPDIR to a writable folder", problem);
    log.warn_once("scratch", fmt::format("{}; using '{}' in place of TMPDIR", problem,
                                         path_.parent_path().string()));
  }
  remove_abandoned_scratch(path_.parent_path());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool ScratchFolder::touch() const { return utimensat(AT_FDCWD, path_.c_str(), nullptr, 0) == 0; }

}  // namespace wavecast::jit
