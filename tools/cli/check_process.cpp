#include "tools/cli/check_process.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "jit/workers/protocol.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::cli {
namespace {

constexpr Seconds kForever{std::numeric_limits<double>::infinity()};
// Opening a GPU may take longer than any check.
constexpr Seconds kStartUpTime{120};

CheckResult result_of(const verify::Tally& tally) {
  if (tally.wrong > 0) {
    return {Verdict::failed,
            fmt::format("{} of {} wrong; {}", tally.wrong, tally.compared, tally.first_wrong)};
  }
  std::string detail = fmt::format("{} results", tally.compared);
  if (tally.max_ulps >= 0) {
    detail += fmt::format(", within {:.3f} ulp", std::ceil(tally.max_ulps * 1000) / 1000);
  }
  return {Verdict::passed, detail};
}

// Tells a sticky fault, after which every call to the driver fails, from an ordinary error.
CheckResult probe_device(verify::DeviceRef device) {
  try {
    const verify::DeviceBuffer buffer(device, "probe");
    return {Verdict::passed};
  } catch (const std::exception& error) {
    return {Verdict::faulted, error.what()};
  }
}

CheckResult run_check(verify::DeviceRef device, const verify::Check& check) {
  try {
    return result_of(check.run(device));
  } catch (const std::exception& error) {
    if (probe_device(device).verdict == Verdict::passed) return {Verdict::failed, error.what()};
    return {Verdict::faulted, fmt::format("a sticky device fault: {}", error.what())};
  }
}

bool send_result(const CheckResult& result) {
  return jit::send_message(STDIN_FILENO, {{static_cast<char>(result.verdict)}, result.detail},
                           Deadline(kForever));
}

}  // namespace

CheckProcess::CheckProcess(std::vector<std::string> command_line, Seconds timeout)
    : timeout_(timeout) {
  command_line.insert(std::ranges::find(command_line.begin() + 1, command_line.end(), "verify") + 1,
                      kServeChecksFlag);
  std::vector<char*> argv(command_line.size() + 1);
  std::ranges::transform(command_line, argv.begin(), [](std::string& word) { return word.data(); });

  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("cannot make a socket for", command_line.front());
  }
  socket_ = FileDescriptor(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  const int error = posix_spawn(&pid_, "/proc/self/exe", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  errno = error;
  if (error != 0) throw_errno("cannot start", command_line.front());

  if (const CheckResult first = receive(std::max(timeout, kStartUpTime));
      first.verdict != Verdict::passed) {
    fail(WAVECAST_DEVICE_ERROR, "a new process cannot use the device: {}", first.detail);
  }
}

CheckProcess::~CheckProcess() {
  if (pid_ == 0) return;
  // At the end of its input the child cleans up and exits, which closes its end of the socket.
  shutdown(socket_.get(), SHUT_WR);
  jit::receive_message(socket_.get(), Deadline(Seconds(10)));
  kill_and_wait();
}

CheckResult CheckProcess::run(size_t index) {
  // If the child has died, `receive` says how.
  jit::send_message(socket_.get(), {std::to_string(index)}, Deadline(timeout_));
  return receive(timeout_);
}

CheckResult CheckProcess::receive(Seconds timeout) {
  const Deadline deadline(timeout);
  const auto fields = jit::receive_message(socket_.get(), deadline);
  if (fields) {
    const auto verdict = static_cast<Verdict>(fields->at(0).at(0));
    if (verdict == Verdict::faulted) kill_and_wait();
    return {verdict, fields->at(1)};
  }
  const bool is_late = deadline.has_passed();
  const int status = kill_and_wait();
  if (is_late) {
    return {Verdict::faulted, fmt::format("no result in {:g} s: see --timeout", timeout.count())};
  }
  return {Verdict::faulted,
          WIFSIGNALED(status)
              ? fmt::format("its process died of signal {} ({})", WTERMSIG(status),
                            sigdescr_np(WTERMSIG(status)))
              : fmt::format("its process exited with status {}", WEXITSTATUS(status))};
}

// Returns the wait status. SIGKILL does not change that of a process that is already exiting.
int CheckProcess::kill_and_wait() {
  const pid_t pid = std::exchange(pid_, 0);
  int status = 0;
  kill(pid, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return status;
}

void serve_checks(verify::DeviceRef device, std::span<const verify::Check> checks) {
  // Otherwise a kernel that hangs would hold the GPU after `verify` was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  CheckResult result = probe_device(device);
  while (send_result(result)) {
    const auto request = jit::receive_message(STDIN_FILENO, Deadline(kForever));
    if (!request) return;
    result = run_check(device, checks[std::stoul(request->at(0))]);
  }
}

}  // namespace wavecast::cli
