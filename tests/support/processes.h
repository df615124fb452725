// Helpers for tests that fork, wait, or watch the compiler workers.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "tests/support/support.h"

namespace wavecast::test {

// Polls `condition` until it holds. Returns false after a timeout that only a hang would reach.
bool eventually(const std::function<bool()>& condition);

// The children of this process, zombies included.
std::vector<pid_t> children();

// False for a zombie.
bool is_running(pid_t process);

// A forked process that runs `body`. It is killed if it outlives this object.
class Child {
 public:
  explicit Child(const std::function<bool()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // Waits for the child. Returns false if `body` returned false, threw, crashed or hung.
  bool succeeds();
  void kill();

 private:
  pid_t pid_;
};

// A worker folder whose Clang worker runs the shell commands `script` and then the real worker. In
// the script, "$HERE" is that folder. Each start appends the worker's PID to "$HERE/starts".
class ScriptedWorkers : public TemporaryFolder {
 public:
  explicit ScriptedWorkers(const std::string& script = "");
  [[nodiscard]] std::vector<pid_t> started() const;

  // A script that blocks the worker until release() is called.
  static constexpr const char* kWait = R"(until [ -e "$HERE/go" ]; do sleep 0.01; done)";
  void release() const { write_file(path() / "go", ""); }
};

// A log sink that collects the messages. Pass `add` as the sink, and the object as its user data.
class Warnings {
 public:
  static void add(void* self, int32_t level, const char* message);
  [[nodiscard]] std::vector<std::string> all();

 private:
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

// ThreadSanitizer cannot follow a child that starts threads.
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN() GTEST_SKIP() << "ThreadSanitizer is on"
#endif
#endif
#ifndef WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN
#define WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN() static_cast<void>(0)
#endif

}  // namespace wavecast::test
