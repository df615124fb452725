// A forked child has one thread, and a copy of every lock that the others held. These are the ways
// in which the library's state gets past that.
#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>
#include <mutex>

namespace wavecast::cache {

// While it lives, its subject takes part in every fork. One with no lock has only `in_child`.
class ForkHook {
 public:
  struct Actions {
    bool (*try_lock)(void* subject);
    void (*unlock)(void* subject);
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

// For a lock that is held briefly. A fork waits for it, so the child gets whole data.
template <class Mutex = std::mutex>
class ForkSafe : public Mutex {
  static constexpr ForkHook::Actions kActions{
      .try_lock = [](void* mutex) { return static_cast<Mutex*>(mutex)->try_lock(); },
      .unlock = [](void* mutex) { static_cast<Mutex*>(mutex)->unlock(); },
      // Some kinds can be unlocked only under the thread id that locked them.
      .in_child = [](void* mutex) { std::construct_at(static_cast<Mutex*>(mutex)); }};
  ForkHook hook_{static_cast<Mutex*>(this), kActions};
};

// For a lock that is held through long work, and guards no data. A child finds it free.
class Turn {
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

// In place of a static local, whose guard a child could find held for good. It is never destroyed,
// since a thread may still be using it when the program exits. Racing threads may each make one.
template <class T, class... Arguments>
T& immortal(const Arguments&... arguments) {
  static constinit std::atomic<T*> instance = nullptr;
  if (instance == nullptr) {
    T* const fresh = new T(arguments...);
    if (T* none = nullptr; !instance.compare_exchange_strong(none, fresh)) delete fresh;
  }
  return *instance;
}

// For state that goes with threads. A child starts with a new one, and never touches its parent's.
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

}  // namespace wavecast::cache
