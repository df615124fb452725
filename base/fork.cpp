#include "base/fork.h"

#include <pthread.h>

#include <set>

#include "base/deadline.h"

namespace wavecast {

struct ForkHook::Registry {
  std::mutex mutex;
  std::set<ForkHook*> hooks;

  // Never destroyed, since a context may outlive the program's static objects.
  static Registry& get() {
    static Registry* const instance = [] {
      auto* registry = new Registry;
      pthread_atfork([] { get().prepare(); }, [] { get().release(); }, [] { get().in_child(); });
      return registry;
    }();
    return *instance;
  }

  // Takes all the locks or none, so that no lock order can deadlock. The wait is bounded because
  // the forking thread may hold one of the locks itself, if it forks inside a log sink.
  void prepare() {
    const Deadline deadline(Seconds(5));
    while (!try_lock_all() && !deadline.has_passed()) {
      release();
      static_cast<void>(deadline.pause());
    }
  }

  bool try_lock_all() {
    mutex.lock();
    bool has_all = true;
    for (ForkHook* hook : hooks) {
      if (hook->actions_.try_lock == nullptr) continue;
      hook->is_locked_ = hook->actions_.try_lock(hook->subject_);
      has_all &= hook->is_locked_;
    }
    return has_all;
  }

  void release() {
    for (ForkHook* hook : hooks) {
      if (std::exchange(hook->is_locked_, false)) hook->actions_.unlock(hook->subject_);
    }
    mutex.unlock();
  }

  void in_child() {
    for (ForkHook* hook : hooks) {
      hook->is_locked_ = false;
      hook->actions_.in_child(hook->subject_);
    }
    // Hooks without a lock have done their one job, and may lie on the stacks of threads that the
    // child does not have.
    std::erase_if(hooks, [](const ForkHook* hook) { return hook->actions_.try_lock == nullptr; });
    mutex.unlock();
  }
};

ForkHook::ForkHook(void* subject, const Actions& actions) : subject_(subject), actions_(actions) {
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  registry.hooks.insert(this);
}

ForkHook::~ForkHook() {
  Registry& registry = Registry::get();
  const std::scoped_lock lock(registry.mutex);
  registry.hooks.erase(this);
}

}  // namespace wavecast
