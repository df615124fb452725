#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "cache/file.h"
#include "jit/compiler.h"
#include "jit/protocol.h"

namespace wavecast::jit {

// One compiler process, which serves one request at a time.
class Worker {
 public:
  explicit Worker(const Compiler& compiler);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // After Outcome::crashed the worker is of no more use.
  Reply call(const Request& request, std::chrono::seconds timeout);

  // False in a forked child, which must leave its parent's workers alone.
  [[nodiscard]] bool is_ours() const;

 private:
  void spawn(const Compiler& compiler);
  // Ends the process, and says how it ended.
  std::string stop();

  pid_t parent_;
  pid_t pid_ = 0;
  std::filesystem::path scratch_;  // the worker's working folder and TMPDIR
  cache::FileDescriptor socket_;
  cache::FileDescriptor output_;  // what the worker prints
};

}  // namespace wavecast::jit
