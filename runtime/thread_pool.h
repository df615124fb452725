#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/embedder.h"

namespace wavecast::runtime {

// Runs a loop on several threads, with no allocation and no waiting for other callers: one that
// finds the threads busy, or lost to a fork, runs its loop alone. With the embedder's threads it
// has none of its own.
class ThreadPool {
 public:
  // The caller counts as one. If the system refuses some threads, the others do the work.
  explicit ThreadPool(const Threads& threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls task(0) to task(count - 1), which must not throw.
  template <class Task>
  void for_each(uint64_t count, const Task& task) {
    run({.count = count,
         .task = [](void* context, size_t index) { (*static_cast<const Task*>(context))(index); },
         .context = const_cast<Task*>(&task)});
  }

 private:
  struct Loop {
    uint64_t count;
    wavecast_task task;
    void* context;
  };
  class Helpers;

  void run(const Loop& loop);

  Threads threads_;
  pid_t owner_;
  std::unique_ptr<Helpers> helpers_;
  std::atomic_flag busy_;
};

}  // namespace wavecast::runtime
