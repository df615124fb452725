#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>

#include "base/size.h"

namespace wavecast {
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

void check_size(uint64_t size, uint64_t max_size, const std::filesystem::path& path) {
  if (size <= max_size) return;
  throw std::system_error(
      EFBIG, std::generic_category(),
      fmt::format("cannot read '{}', as the limit is {}", path.string(), size_text(max_size)));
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

bool read_up_to(int fd, uint64_t size, std::string& bytes) {
  size_t filled = bytes.size();
  bytes.resize(filled + size);
  ssize_t count = 1;
  while (count > 0 && filled < bytes.size()) {
    count = TEMP_FAILURE_RETRY(read(fd, &bytes[filled], bytes.size() - filled));
    filled += static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  bytes.resize(filled);
  return count >= 0;
}

std::string read_file(const std::filesystem::path& path, uint64_t max_size) {
  const auto [file, size] = open_regular(path);
  check_size(size, max_size, path);
  std::string bytes;
  if (!read_up_to(file.get(), size, bytes)) throw_errno("cannot read", path);
  return bytes;
}

std::string read_stream(const std::filesystem::path& path, uint64_t max_size) {
  const FileDescriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw_errno("cannot read", path);
  check_size(status.st_size, max_size, path);
  constexpr uint64_t kChunkSize = 1 << 16;
  std::string bytes;
  bytes.reserve(status.st_size + kChunkSize);
  for (uint64_t wanted = kChunkSize; bytes.size() + kChunkSize == wanted; wanted += kChunkSize) {
    if (!read_up_to(file.get(), kChunkSize, bytes)) throw_errno("cannot read", path);
    check_size(bytes.size(), max_size, path);
  }
  return bytes;
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream && errno != ENOENT) throw_errno("cannot list", folder);
  std::vector<std::string> names;
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

FileTime to_file_time(const timespec& time) {
  constexpr int64_t kMaxSeconds = 9'000'000'000;
  return std::chrono::seconds(std::clamp<int64_t>(time.tv_sec, -kMaxSeconds, kMaxSeconds)) +
         FileTime(time.tv_nsec);
}

FileTime file_system_now(const std::filesystem::path& folder) {
  struct stat status{};
  if (utimensat(AT_FDCWD, folder.c_str(), nullptr, 0) == 0 && stat(folder.c_str(), &status) == 0) {
    return to_file_time(status.st_mtim);
  }
  return std::chrono::system_clock::now().time_since_epoch();
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const auto [file, size] = open_regular(path);
  if (size == 0) return;
  const void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw_errno("cannot map", path);
  bytes_ = {static_cast<const char*>(address), size};
}

void MappedFile::release() const {
  madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace wavecast
