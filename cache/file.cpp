#include "cache/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace wavecast::cache {
namespace {

struct OpenFile {
  FileDescriptor file;
  uint64_t size;
};

OpenFile open_regular(const std::filesystem::path& path) {
  // O_NONBLOCK keeps a named pipe from blocking the open.
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw_errno("cannot read", path);
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    throw_errno("expected a regular file at", path);
  }
  return {.file = std::move(file), .size = static_cast<uint64_t>(status.st_size)};
}

}  // namespace

void throw_errno(std::string_view action, const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          fmt::format("{} '{}'", action, path.string()));
}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

void write_all(int fd, std::string_view bytes, const std::filesystem::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (written < 0) throw_errno("cannot write", path);
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

std::string read_file(const std::filesystem::path& path, uint64_t max_size) {
  const auto [file, size] = open_regular(path);
  if (size > max_size) {
    errno = EFBIG;
    throw_errno("cannot read", path);
  }
  std::string bytes(size, '\0');
  size_t filled = 0;
  while (filled < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), &bytes[filled], size - filled));
    if (count < 0) throw_errno("cannot read", path);
    if (count == 0) break;
    filled += static_cast<size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const auto [file, size] = open_regular(path);
  if (size == 0) return;
  const void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw_errno("cannot map", path);
  bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)) {
  // A random name, since process ids repeat across the hosts that share a folder.
  std::random_device random;
  temporary_ = path_.parent_path() / fmt::format(".wavecast-{:08x}{:08x}.tmp", random(), random());
  file_ = FileDescriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file_.get() < 0) throw_errno("cannot write", path_);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::seek(uint64_t offset) {
  if (lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw_errno("cannot write", path_);
  }
}

void AtomicFile::sync() {
  if (fsync(file_.get()) != 0) throw_errno("cannot write", path_);
}

void AtomicFile::commit() {
  // A network file system may report a full disk only at the close.
  if (close(file_.release()) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw_errno("cannot write", path_);
  }
  temporary_.clear();
}

}  // namespace wavecast::cache
