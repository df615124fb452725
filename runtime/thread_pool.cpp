#include "runtime/thread_pool.h"

#include <pthreadpool.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace wavecast::runtime {

int available_cpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

ThreadPool::~ThreadPool() {
  if (pool_ != nullptr && getpid() == owner_) pthreadpool_destroy(pool_);
}

void ThreadPool::start() {
  if (threads_ == 1 || pool_ != nullptr) return;
  owner_ = getpid();
  pool_ = pthreadpool_create(threads_);
}

void ThreadPool::run(uint64_t count, void (*task)(void*, size_t), void* context) {
  if (count > 1 && pool_ != nullptr && getpid() == owner_ && !busy_.test_and_set()) {
    // The threads sleep afterwards rather than spin, since the host program has its own.
    pthreadpool_parallelize_1d(pool_, task, context, count, PTHREADPOOL_FLAG_YIELD_WORKERS);
    busy_.clear();
  } else {
    for (uint64_t index = 0; index < count; ++index) task(context, index);
  }
}

}  // namespace wavecast::runtime
