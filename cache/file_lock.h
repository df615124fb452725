#pragma once

#include <cstdint>
#include <filesystem>

#include "cache/deadline.h"
#include "cache/file.h"
#include "cache/fork.h"

namespace wavecast::cache {

enum class LockResult : uint8_t { taken, busy, unsupported };

// Locks one byte of an open file for as long as it stays open. Each opening is a holder of its own.
LockResult try_lock_byte(int fd, int64_t offset);

// One of the kernel's locks, so it ends with its holder's life. A forked child has no share in it.
class FileLock {
 public:
  // `file` is open for writing, or else not open, which counts as a file system without locks.
  explicit FileLock(FileDescriptor file) : file_(std::move(file)) {}
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // `busy` means that the deadline passed.
  [[nodiscard]] LockResult acquire(int64_t offset, const Deadline& deadline) const;

  [[nodiscard]] int fd() const { return file_.get(); }

 private:
  FileDescriptor file_;
  ForkHook close_in_child_{&file_, {.in_child = [](void* file) {
                             *static_cast<FileDescriptor*>(file) = FileDescriptor();
                           }}};
};

}  // namespace wavecast::cache
