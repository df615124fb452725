// File access. Every failure is a std::system_error that names the path.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavecast::cache {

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

// Appends `size` bytes, or fewer at the end of the file. A failure is left in errno.
bool read_up_to(int fd, uint64_t size, std::string& bytes);

// Reads a regular file of at most `max_size` bytes.
std::string read_file(const std::filesystem::path& path, uint64_t max_size = uint64_t{1} << 30);

// The same for a file that may be a pipe. "-" is standard input.
std::string read_stream(const std::filesystem::path& path, uint64_t max_size);

// None if the folder is missing.
std::vector<std::string> names_in(const std::filesystem::path& folder);

class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace wavecast::cache
