#pragma once

#include <memory>

#include "runtime/device/device.h"
#include "wavecast/lane.h"

namespace wavecast::runtime {

// Runs the threads of one GPU block on the calling thread, each as a fiber with its own stack. A
// fiber runs until it has to wait for others, so barriers and shuffles work, and deadlocks are
// detected.
class BlockRunner {
 public:
  BlockRunner();
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;
  ~BlockRunner();

  // Throws DEVICE_ERROR on a deadlock, a race or a false assertion, after which the runner can only
  // be destroyed.
  void run(LaneEntry entry, const GridLaunch& launch, int warp_size, Dim3 block);

 private:
  class Scheduler;
  std::unique_ptr<Scheduler> scheduler_;
};

}  // namespace wavecast::runtime
