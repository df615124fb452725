// File access. Every failure is a std::system_error that names the path.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavecast {

[[noreturn]] void throw_errno(std::string_view action, const std::filesystem::path& path);

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

void write_all(int fd, std::string_view bytes, const std::filesystem::path& path);

// Appends `size` bytes to `bytes`, or fewer at the end of the file. Unlike the rest, a failure
// returns false and sets errno.
bool read_up_to(int fd, uint64_t size, std::string& bytes);

// Reads a regular file of at most `max_size` bytes.
std::string read_file(const std::filesystem::path& path, uint64_t max_size = uint64_t{1} << 30);

// Like read_file, but the file may be a pipe. "-" is standard input.
std::string read_stream(const std::filesystem::path& path, uint64_t max_size);

// The names in a folder, in no order. Empty if the folder is missing.
std::vector<std::string> names_in(const std::filesystem::path& folder);

// A date that a file system has put on a file, since 1970.
using FileTime = std::chrono::nanoseconds;

// Saturates where FileTime ends, a few centuries from 1970.
FileTime to_file_time(const timespec& time);

// The present by the clock that dates the files in `folder`, which on a network file system is the
// server's and may be hours from this host's. Touches the folder to find out. A folder that cannot
// be written gives this host's time.
FileTime file_system_now(const std::filesystem::path& folder);

// A whole regular file, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  // Takes the pages that have been read out of the process's memory. The bytes stay valid.
  void release() const;

 private:
  std::string_view bytes_;
};

}  // namespace wavecast
