#pragma once

#include <memory>

#include "runtime/device.h"
#include "wavecast/lane.h"

namespace wavecast::runtime {

// Runs the threads of one GPU block on the calling thread, each on a stack of its own. One runs
// until it has to wait for others, so barriers and shuffles work, and a deadlock can be seen.
class BlockRunner {
 public:
  BlockRunner();
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;
  ~BlockRunner();

  // Throws DEVICE_ERROR for a deadlock. The runner is then good only for destroying.
  void run(LaneEntry entry, const GridLaunch& launch, int warp_size, Dim3 block);

 private:
  class Scheduler;
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace wavecast::runtime
