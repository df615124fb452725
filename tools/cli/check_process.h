// `verify` runs its checks in child processes, each running this same program. Threads would not
// do: a GPU fault aborts a process or leaves its driver unusable, and while one thread captures a
// graph no other may use the default stream.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/file.h"
#include "tools/verify/check.h"

namespace wavecast::cli {

// The hidden flag of `verify` that makes the program a child, which calls `serve_checks`.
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
  // `command_line` is this program's, so that the child lists the same checks. Throws if the child
  // cannot start or cannot use the device. The child is killed if the calling thread ends.
  CheckProcess(std::vector<std::string> command_line, Seconds timeout);
  CheckProcess(const CheckProcess&) = delete;
  CheckProcess& operator=(const CheckProcess&) = delete;
  ~CheckProcess();

  CheckResult run(size_t index);

 private:
  CheckResult receive(Seconds timeout);
  int kill_and_wait();

  Seconds timeout_;
  FileDescriptor socket_;
  pid_t pid_ = 0;
};

// The child's main loop. Standard input is a socket, on which the parent asks for checks by index.
void serve_checks(verify::DeviceRef device, std::span<const verify::Check> checks);

}  // namespace wavecast::cli
