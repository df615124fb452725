#pragma once

#include <stop_token>

#include "cache/fork.h"
#include "jit/worker.h"

namespace wavecast::jit {

struct WorkerLimits {
  int jobs = 1;
  cache::Seconds timeout{300};  // for one request
  cache::Seconds idle{60};
};

// Long-lived compiler processes, started on demand and ended when idle. Thread-safe.
class WorkerPool {
 public:
  WorkerPool(WorkerLimits limits, std::filesystem::path spare_scratch, Log log,
             std::stop_token stop);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Waits while `jobs` other calls are running.
  Reply call(const Compiler& compiler, const Request& request);

 private:
  struct State;
  class Lease;

  WorkerLimits limits_;
  std::filesystem::path spare_scratch_;
  Log log_;
  std::stop_token stop_;
  cache::PerProcess<State> state_;
};

}  // namespace wavecast::jit
