#pragma once

#include <stop_token>

#include "base/fork.h"
#include "jit/workers/worker.h"

namespace wavecast::jit {

struct WorkerLimits {
  int jobs = 1;
  Seconds timeout{300};  // for one request
  Seconds idle{60};
};

// Long-lived compiler processes, started on demand and ended when idle. Thread-safe.
class WorkerPool {
 public:
  WorkerPool(WorkerLimits limits, std::filesystem::path fallback_scratch, Log log,
             std::stop_token stop);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Waits while `jobs` other calls are running.
  WorkerReply call(const Compiler& compiler, const WorkerRequest& request);

 private:
  struct Workers;
  class JobSlot;

  WorkerLimits limits_;
  std::filesystem::path spare_scratch_;
  Log log_;
  std::stop_token stop_;
  PerProcess<Workers> workers_;
};

}  // namespace wavecast::jit
