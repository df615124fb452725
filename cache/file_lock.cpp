#include "cache/file_lock.h"

#include <fcntl.h>

#include <cerrno>

namespace wavecast::cache {

LockResult try_lock_byte(int fd, int64_t offset) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  if (fcntl(fd, F_OFD_SETLK, &range) == 0) return LockResult::taken;
  return errno == EAGAIN || errno == EACCES || errno == EINTR ? LockResult::busy
                                                              : LockResult::unsupported;
}

// A fork between the opening and the hook leaves a child with a share, so closing is not enough.
FileLock::~FileLock() {
  struct flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  fcntl(fd(), F_OFD_SETLK, &all);
}

// The kernel's own wait could be cut short only by a signal, which is the host program's to use.
LockResult FileLock::acquire(int64_t offset, const Deadline& deadline) const {
  LockResult result = try_lock_byte(fd(), offset);
  while (result == LockResult::busy && deadline.pause()) result = try_lock_byte(fd(), offset);
  return result;
}

}  // namespace wavecast::cache
