#pragma once

#include <functional>

#include "base/fork.h"

namespace wavecast::runtime {

// Runs the compiles and loads that callers poll for rather than wait for. Threads exist only while
// there is work. Thread-safe. The destructor drops queued work, and waits for running work.
class Background {
 public:
  explicit Background(int threads);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  // Queues `work`, unless work with the same `key` is queued or running. If the last work with that
  // key threw, rethrows its exception instead, and the next call queues the work again.
  void start_once(const void* key, std::function<void()> work);

 private:
  struct WorkQueue;

  int threads_;
  PerProcess<WorkQueue> queue_;
};

}  // namespace wavecast::runtime
