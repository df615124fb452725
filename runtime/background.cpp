#include "runtime/background.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <list>
#include <map>
#include <system_error>
#include <thread>

namespace wavecast::runtime {

struct Background::State {
  struct Task {
    const void* subject;
    std::function<void()> work;
  };
  struct Helper {
    bool is_done = false;
    std::jthread thread;
  };

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const std::scoped_lock lock(mutex);
    queue.clear();
  }

  void serve(Helper& self) {
    std::unique_lock lock(mutex);
    while (!queue.empty()) {
      const Task task = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      std::exception_ptr failure;
      try {
        task.work();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      if (failure) {
        open[task.subject] = std::move(failure);
      } else {
        open.erase(task.subject);
      }
    }
    self.is_done = true;
  }

  // With the mutex held.
  void hire(int most) {
    std::erase_if(helpers, [](const Helper& helper) { return helper.is_done; });
    if (std::ssize(helpers) >= most) return;
    Helper& helper = helpers.emplace_back();
    try {
      helper.thread = std::jthread([this, &helper] { serve(helper); });
    } catch (const std::system_error&) {
      helpers.pop_back();
      if (helpers.empty()) throw;
    }
  }

  std::mutex mutex;
  std::deque<Task> queue;
  // The subjects that are under way, and those that have a failure to report.
  std::map<const void*, std::exception_ptr> open;
  // Last, so that they are joined before the rest is destroyed.
  std::list<Helper> helpers;
};

Background::Background(int threads) : threads_(threads) {}

Background::~Background() = default;

void Background::pursue(const void* subject, std::function<void()> work) {
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  if (const auto found = state.open.find(subject); found != state.open.end()) {
    if (found->second) std::rethrow_exception(state.open.extract(found).mapped());
    return;
  }
  state.hire(threads_);
  state.queue.push_back({.subject = subject, .work = std::move(work)});
  state.open.emplace(subject, nullptr);
}

}  // namespace wavecast::runtime
