#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "tests/support/support.h"

namespace wavecast::test {

// Whether it comes true within a time that only a hang would take.
bool eventually(const std::function<bool()>& condition);

// Of this process, zombies included.
std::vector<pid_t> children();

// A zombie is not.
bool is_running(pid_t process);

// A forked process that runs `body`. It is killed if it outlives this object.
class Child {
 public:
  explicit Child(const std::function<bool()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // Whether the body returned true, and without hanging.
  bool succeeds();
  void kill();

 private:
  pid_t pid_;
};

// A folder of workers in which a shell script runs before the real Clang worker. "$HERE" is that
// folder, and each start adds the worker's id to the file "starts" in it.
class ScriptedWorkers : public TemporaryFolder {
 public:
  explicit ScriptedWorkers(const std::string& script = "");
  [[nodiscard]] std::vector<pid_t> started() const;

  // For the script: holds the worker up until `release`.
  static constexpr const char* kWait = R"(until [ -e "$HERE/go" ]; do sleep 0.01; done)";
  void release() const { write_file(path() / "go", ""); }
};

// A log sink.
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
