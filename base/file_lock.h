#pragma once

#include <cstdint>
#include <filesystem>

#include "base/deadline.h"
#include "base/file.h"
#include "base/fork.h"

namespace wavecast {

enum class LockResult : uint8_t { taken, busy, unsupported };

// Locks one byte of a file until the descriptor is closed. The lock is an open file description
// (OFD) lock, so two opens of one file exclude each other even within a process.
LockResult try_lock_byte(int fd, int64_t offset);

// An OFD lock, which the OS releases if the process dies. A forked child does not inherit it.
class FileLock {
 public:
  // `file` must be open for writing. If its open failed, acquire() answers `unsupported`.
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

}  // namespace wavecast
