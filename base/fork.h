// Fork safety. A forked child has only the forking thread, so a lock that any other thread held
// would stay locked for ever. Each kind of shared state in the library uses one of the tools here.
#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>
#include <mutex>

namespace wavecast {

// A pthread_atfork handler that can be unregistered: the actions run on `subject` at each fork, for
// as long as the hook exists. For a subject that is not a lock, give only `in_child`.
class ForkHook {
 public:
  struct Actions {
    bool (*try_lock)(void* subject);  // before the fork
    void (*unlock)(void* subject);    // after it, in the parent
    void (*in_child)(void* subject);
  };

  ForkHook(void* subject, const Actions& actions);
  ForkHook(const ForkHook&) = delete;
  ForkHook& operator=(const ForkHook&) = delete;
  ~ForkHook();

 private:
  struct Registry;

  void* subject_;
  Actions actions_;
  bool is_locked_ = false;
};

// A mutex for short critical sections. A fork waits for it, so the child gets consistent data.
template <class Mutex = std::mutex>
class ForkSafe : public Mutex {
  static constexpr ForkHook::Actions kActions{
      .try_lock = [](void* mutex) { return static_cast<Mutex*>(mutex)->try_lock(); },
      .unlock = [](void* mutex) { static_cast<Mutex*>(mutex)->unlock(); },
      // Rebuilt, since some mutex types can be unlocked only by the thread id that locked them.
      .in_child = [](void* mutex) { std::construct_at(static_cast<Mutex*>(mutex)); }};
  ForkHook hook_{static_cast<Mutex*>(this), kActions};
};

// A lock that is held through long work, such as a compile, and only prevents doing that work
// twice. It records its holder's process id, so a forked child finds it free.
class ResetOnForkLock {
 public:
  bool try_lock() {
    const pid_t self = getpid();
    return holder_.exchange(self) != self;
  }
  void lock() {
    while (!try_lock()) holder_.wait(getpid());
  }
  void unlock() {
    holder_ = 0;
    holder_.notify_all();
  }

 private:
  std::atomic<pid_t> holder_ = 0;
};

// The process's one T, made at first use. Use this in place of a static local, whose initialisation
// guard a forked child could find locked. The T is never destroyed, since a thread may still be
// using it at exit. Racing threads may each construct a T, and all but one are discarded.
template <class T, class... Arguments>
T& never_destroyed(const Arguments&... arguments) {
  static constinit std::atomic<T*> instance = nullptr;
  if (instance == nullptr) {
    T* const fresh = new T(arguments...);
    if (T* none = nullptr; !instance.compare_exchange_strong(none, fresh)) delete fresh;
  }
  return *instance;
}

// Holds what a child cannot inherit, such as threads and connections. A forked child gets a new
// State at first use, and neither touches nor destroys its copy of the parent's.
template <class State>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (const Owned* owned = current_; owned != nullptr && owned->process == getpid()) delete owned;
  }

  State& get() {
    Owned* seen = current_;
    if (seen != nullptr && seen->process == getpid()) return seen->state;
    auto fresh = std::make_unique<Owned>();
    return current_.compare_exchange_strong(seen, fresh.get()) ? fresh.release()->state
                                                               : seen->state;
  }

 private:
  struct Owned {
    pid_t process = getpid();
    State state;
  };
  std::atomic<Owned*> current_ = nullptr;
};

}  // namespace wavecast
