#pragma once

#include <list>

#include "base/fork.h"
#include "runtime/device/block_runner.h"
#include "runtime/device/thread_pool.h"

namespace wavecast::runtime {

// Runs a GPU launch on the CPU, several blocks at a time. Thread-safe.
class GridRunner {
 public:
  void run(ThreadPool& pool, LaneEntry entry, const GridLaunch& launch, int warp_size);

 private:
  ForkSafe<> mutex_;
  std::list<BlockRunner> idle_;  // kept so that later launches reuse their stacks
};

}  // namespace wavecast::runtime
