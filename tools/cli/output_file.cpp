#include "tools/cli/output_file.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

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

fs::path resolve(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) return path;
  // The rename would replace a device such as /dev/null, or a file that is meant to be read-only.
  if (!fs::is_regular_file(path)) {
    fail(WAVECAST_IO_ERROR, "cannot write '{}': it is not a regular file", path.string());
  }
  if (access(path.c_str(), W_OK) != 0) throw_errno("cannot write", path);
  return fs::canonical(path);
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : file_(resolve(path)) {
  std::error_code error;
  if (const fs::file_status old = fs::status(path, error); fs::exists(old)) {
    fs::permissions(file_.temporary_path(), old.permissions(), error);
  }
  unfinished_file = file_.temporary_path().c_str();
  for (const int signal : kSignals) {
    if (std::signal(signal, remove_and_reraise) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

OutputFile::~OutputFile() { unfinished_file = nullptr; }

void OutputFile::commit() {
  file_.sync();
  file_.commit();
}

}  // namespace wavecast::cli
