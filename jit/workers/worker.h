#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>

#include "base/file.h"
#include "jit/compilers/compiler.h"
#include "jit/workers/protocol.h"
#include "jit/workers/scratch.h"

namespace wavecast::jit {

// One compiler process, which serves one request at a time.
class Worker {
 public:
  Worker(const Compiler& compiler, const std::filesystem::path& fallback_scratch, const Log& log);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // After WorkerStatus::crashed the worker cannot be used again.
  WorkerReply call(const WorkerRequest& request, const Deadline& deadline);

  // False if the process has ended, or its scratch folder was deleted, while it was idle.
  [[nodiscard]] bool is_ready() const;

 private:
  // Ends the process, and says how it ended.
  std::string stop();

  pid_t pid_ = 0;
  ScratchFolder scratch_;  // the worker's working folder and TMPDIR
  FileDescriptor socket_;
  FileDescriptor output_;  // what the worker prints
};

}  // namespace wavecast::jit
