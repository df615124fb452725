// A library to preload, which makes the file system misbehave below FAULT_FOLDER:
//   FAULT=nolocks   file locks fail with ENOLCK
//   FAULT=full      a write stores a few bytes, and the next finds the disk full
//   FAULT=readonly  creating or renaming a file or folder fails with EROFS
//   FAULT=killN     the process is killed at its Nth change, halfway through if that is a write
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <string>

namespace {

std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

bool is_in_fault_folder(std::string_view path) {
  return path.starts_with(variable("FAULT_FOLDER"));
}

bool is_in_fault_folder(int fd) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(fd);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
         is_in_fault_folder(path.data());
}

bool is_time_to_die() {
  static std::atomic<int> changes = 0;
  return variable("FAULT") == "kill" + std::to_string(++changes);
}

int fail_with(int error) {
  errno = error;
  return -1;
}

// Whether a change to `path` may go ahead. With FAULT=killN, the Nth change does not return.
bool may_change(const char* path) {
  if (!is_in_fault_folder(path)) return true;
  if (is_time_to_die()) raise(SIGKILL);
  return variable("FAULT") != "readonly";
}

// The libc function that `ours` overrides.
template <class Function>
Function* real_function(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(modernize-avoid-variadic-functions,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

int fcntl(int fd, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  if (command == F_OFD_SETLK && variable("FAULT") == "nolocks" && is_in_fault_folder(fd)) {
    return fail_with(ENOLCK);
  }
  return real_function(fcntl, "fcntl")(fd, command, argument);
}

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  if ((flags & O_CREAT) != 0 && !may_change(path)) return fail_with(EROFS);
  return real_function(open, "open")(path, flags, mode);
}

// These are what a program that was built with _FILE_OFFSET_BITS=64 calls.
[[gnu::alias("fcntl")]] int fcntl64(int fd, int command, ...);
[[gnu::alias("open")]] int open64(const char* path, int flags, ...);

int mkdir(const char* path, mode_t mode) {
  return may_change(path) ? real_function(mkdir, "mkdir")(path, mode) : fail_with(EROFS);
}

int rename(const char* from, const char* to) {
  return may_change(to) ? real_function(rename, "rename")(from, to) : fail_with(EROFS);
}

ssize_t write(int fd, const void* bytes, size_t size) {
  const auto real = real_function(write, "write");
  if (!is_in_fault_folder(fd)) return real(fd, bytes, size);
  if (variable("FAULT") == "full") {
    static thread_local bool has_room = false;
    has_room = !has_room;
    return has_room ? real(fd, bytes, size / 2) : fail_with(ENOSPC);
  }
  if (is_time_to_die() && real(fd, bytes, size / 2) >= 0) raise(SIGKILL);
  return real(fd, bytes, size);
}
}
// NOLINTEND(modernize-avoid-variadic-functions,
// readability-inconsistent-declaration-parameter-name)
