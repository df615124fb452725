#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

struct pthreadpool;

namespace wavecast::runtime {

// The CPUs that this process may run on.
int available_cpus();

// Runs a loop on several threads, with no allocation and no waiting for other callers: one that
// finds the threads busy, or lost to a fork, runs its loop alone.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Starts the threads if they are not running yet. One caller at a time.
  void start();

  // Calls task(0) to task(count - 1), which must not throw.
  template <class Task>
  void for_each(uint64_t count, const Task& task) {
    run(
        count, [](void* context, size_t index) { (*static_cast<const Task*>(context))(index); },
        const_cast<Task*>(&task));
  }

 private:
  void run(uint64_t count, void (*task)(void*, size_t), void* context);

  int threads_;
  pid_t owner_ = 0;
  std::atomic<pthreadpool*> pool_ = nullptr;
  std::atomic_flag busy_;
};

}  // namespace wavecast::runtime
