#pragma once

#include <filesystem>

#include "base/log.h"

namespace wavecast::jit {

// A private folder for one worker's files. The destructor removes it. If the host process is
// killed, the worker does, and if both are killed, a later process does.
class ScratchFolder {
 public:
  // Makes the folder under TMPDIR. If that is full or unwritable, warns, and tries /tmp, /var/tmp,
  // /dev/shm and `last_resort`.
  ScratchFolder(const std::filesystem::path& last_resort, const Log& log);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Marks the folder as in use. False if something has deleted it.
  [[nodiscard]] bool touch() const;

 private:
  std::filesystem::path path_;
};

// Removes this user's scratch folders in `parent` that have not been touched for two hours.
void remove_abandoned_scratch(const std::filesystem::path& parent);

}  // namespace wavecast::jit
