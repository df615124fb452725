#include "runtime/background.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <list>
#include <map>
#include <system_error>
#include <thread>

namespace wavecast::runtime {

struct Background::WorkQueue {
  struct Task {
    const void* key;
    std::function<void()> work;
  };
  struct Worker {
    bool is_done = false;
    std::jthread thread;
  };

  WorkQueue() = default;
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue() {
    const std::scoped_lock lock(mutex);
    tasks.clear();
  }

  void serve(Worker& self) {
    std::unique_lock lock(mutex);
    while (!tasks.empty()) {
      const Task task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      std::exception_ptr failure;
      try {
        task.work();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure) {
        pending[task.key] = std::move(failure);
      } else {
        pending.erase(task.key);
      }
    }
    self.is_done = true;
  }

  // The caller holds the mutex.
  void add_worker(int limit) {
    std::erase_if(workers, [](const Worker& worker) { return worker.is_done; });
    if (std::ssize(workers) >= limit) return;
    Worker& worker = workers.emplace_back();
    try {
      worker.thread = std::jthread([this, &worker] { serve(worker); });
    } catch (const std::system_error&) {
      workers.pop_back();
      if (workers.empty()) throw;
    }
  }

  std::mutex mutex;
  std::deque<Task> tasks;
  // Each key that is queued or running maps to null, and each that failed to its exception.
  std::map<const void*, std::exception_ptr> pending;
  // Declared last, so that the threads are joined before the other members are destroyed.
  std::list<Worker> workers;
};

Background::Background(int threads) : threads_(threads) {}

Background::~Background() = default;

void Background::start_once(const void* key, std::function<void()> work) {
  WorkQueue& queue = queue_.get();
  const std::scoped_lock lock(queue.mutex);
  if (const auto found = queue.pending.find(key); found != queue.pending.end()) {
    if (found->second) std::rethrow_exception(queue.pending.extract(found).mapped());
    return;
  }
  queue.add_worker(threads_);
  queue.tasks.push_back({.key = key, .work = std::move(work)});
  queue.pending.emplace(key, nullptr);
}

}  // namespace wavecast::runtime
