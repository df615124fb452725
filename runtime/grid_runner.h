#pragma once

#include <list>

#include "cache/fork.h"
#include "runtime/block_runner.h"
#include "runtime/thread_pool.h"

namespace wavecast::runtime {

// Runs a GPU launch on the CPU, several blocks at a time. Thread-safe.
class GridRunner {
 public:
  void run(ThreadPool& pool, LaneEntry entry, const GridLaunch& launch, int warp_size);

 private:
  cache::ForkSafe<> mutex_;
  std::list<BlockRunner> idle_;  // kept for their stacks
};

}  // namespace wavecast::runtime
