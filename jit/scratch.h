#pragma once

#include <filesystem>

#include "jit/log.h"

namespace wavecast::jit {

// A private folder for one worker's files. It goes with this object, or with the worker if its
// parent is killed. If both are, a later process removes it.
class Scratch {
 public:
  // Under TMPDIR, or else with a warning under the first of the usual places that has room, or
  // under `last_resort`.
  Scratch(const std::filesystem::path& last_resort, const Log& log);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // Marks it as in use. False if something has deleted it.
  [[nodiscard]] bool touch() const;

 private:
  std::filesystem::path path_;
};

// This user's that have not been touched for hours.
void remove_abandoned_scratch(const std::filesystem::path& parent);

}  // namespace wavecast::jit
