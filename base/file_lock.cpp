#include "base/file_lock.h"

#include <fcntl.h>

#include <cerrno>

namespace wavecast {

LockResult try_lock_byte(int fd, int64_t offset) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  if (fcntl(fd, F_OFD_SETLK, &range) == 0) return LockResult::taken;
  return errno == EAGAIN || errno == EACCES || errno == EINTR ? LockResult::busy
                                                              : LockResult::unsupported;
}

// Closing would not release the lock if a child still shares the descriptor, as one does that was
// forked after the open but before the ForkHook was registered.
FileLock::~FileLock() {
  struct flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(fd(), F_OFD_SETLK, &all);
}

// Polls, because only a signal can interrupt F_OFD_SETLKW, and signals belong to the host program.
LockResult FileLock::acquire(int64_t offset, const Deadline& deadline) const {
  LockResult result = try_lock_byte(fd(), offset);
  while (result == LockResult::busy && deadline.pause()) result = try_lock_byte(fd(), offset);
  return result;
}

}  // namespace wavecast
