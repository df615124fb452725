// Entries are executable code, so it matters who could have written them.
#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

namespace wavecast::cache {

// This process's user and root are always trusted.
struct Trust {
  bool everyone = false;
  std::vector<uid_t> users;

  // Says how someone untrusted could write to an open file or folder, as in "it belongs to user
  // 1000". Empty if only trusted users could.
  [[nodiscard]] std::string untrusted_writer(int fd, const struct stat& status) const;
};

}  // namespace wavecast::cache
