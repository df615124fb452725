#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace wavecast::runtime {

// Runs a loop on several threads, with no allocation and no waiting for other callers: one that
// finds the threads busy, or lost to a fork, runs its loop alone.
class ThreadPool {
 public:
  // The caller counts as one. If the system refuses some threads, the others do the work.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls task(0) to task(count - 1), which must not throw.
  template <class Task>
  void for_each(uint64_t count, const Task& task) {
    run({.count = count,
         .task = [](const void* context,
                    uint64_t index) { (*static_cast<const Task*>(context))(index); },
         .context = &task});
  }

 private:
  struct Loop {
    uint64_t count;
    void (*task)(const void*, uint64_t);
    const void* context;
  };
  class Helpers;

  void run(const Loop& loop);

  pid_t owner_;
  std::unique_ptr<Helpers> helpers_;
  std::atomic_flag busy_;
};

}  // namespace wavecast::runtime
