#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/worker.h"

namespace wavecast::jit {

// Long-lived compiler processes, started on demand. Thread-safe.
class WorkerPool {
 public:
  WorkerPool(int jobs, std::chrono::seconds timeout) : free_slots_(jobs), timeout_(timeout) {}

  // Waits while `jobs` other calls are running.
  Reply call(const Compiler& compiler, const Request& request);

 private:
  class Lease;

  std::mutex mutex_;
  std::condition_variable slot_freed_;
  int free_slots_;
  std::chrono::seconds timeout_;
  std::array<std::vector<std::unique_ptr<Worker>>, kCompilerKinds.size()> idle_;
};

}  // namespace wavecast::jit
