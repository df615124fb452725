// `verify` runs its checks in copies of this program. A GPU fault spoils a process for good, or
// aborts it, and while one thread captures a graph no other may use the default stream.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cache/deadline.h"
#include "cache/file.h"
#include "tools/verify/check.h"

namespace wavecast::cli {

// Given to `verify`, it makes the program call `serve_checks`.
constexpr const char* kServeChecksFlag = "--serve-checks";

enum class Verdict : uint8_t {
  passed,
  failed,
  faulted,  // failed, and the process cannot run another check
};

struct CheckResult {
  Verdict verdict;
  std::string detail;
};

class CheckProcess {
 public:
  // `command_line` is this program's, so that the copy lists the same checks. Throws if the copy
  // cannot start or cannot use the device. The copy is killed if the calling thread ends.
  CheckProcess(std::vector<std::string> command_line, cache::Seconds timeout);
  CheckProcess(const CheckProcess&) = delete;
  CheckProcess& operator=(const CheckProcess&) = delete;
  ~CheckProcess();

  CheckResult run(size_t index);

 private:
  CheckResult receive(cache::Seconds timeout);
  int kill_and_wait();

  cache::Seconds timeout_;
  cache::FileDescriptor socket_;
  pid_t pid_ = 0;
};

// The copy's side. Its standard input is a socket, on which it is asked for checks by index.
void serve_checks(runtime::Context& context, runtime::Device& device,
                  std::span<const wavecast::verify::Check> checks);

}  // namespace wavecast::cli
