#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "cache/file.h"
#include "jit/compiler.h"
#include "jit/protocol.h"
#include "jit/scratch.h"

namespace wavecast::jit {

// One compiler process, which serves one request at a time.
class Worker {
 public:
  Worker(const Compiler& compiler, const std::filesystem::path& spare_scratch, const Log& log);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // After Outcome::crashed the worker is of no more use.
  Reply call(const Request& request, const cache::Deadline& deadline);

  // False if it has ended, or lost its folder, while it was idle.
  [[nodiscard]] bool is_ready() const;

 private:
  // Ends the process, and says how it ended.
  std::string stop();

  pid_t pid_ = 0;
  Scratch scratch_;  // the worker's working folder and TMPDIR
  cache::FileDescriptor socket_;
  cache::FileDescriptor output_;  // what the worker prints
};

}  // namespace wavecast::jit
