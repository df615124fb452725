// `wavecast verify`: hands the checks to child processes, and prints their results.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "base/text.h"
#include "runtime/device/cpus.h"
#include "tools/cli/api_commands.h"
#include "tools/cli/check_process.h"
#include "tools/cli/progress.h"
#include "tools/verify/behind_api.h"
#include "tools/verify/suite.h"

namespace wavecast::cli {
namespace {

using verify::Check;
using verify::DeviceRef;

// A cap on the default, since each process creates a GPU context, which costs memory and time.
constexpr int kDefaultProcesses = 8;
// Each fault costs a new process, so after this many in a row an op's other checks are skipped.
constexpr int kMaxFaultsInARow = 4;
constexpr size_t kMaxDetailLines = 6;
constexpr size_t kMaxNamedFailures = 12;

// Compiles all the checks' kernels in parallel, which the checks themselves would do one by one.
void compile_ahead(DeviceRef device, std::span<const Check> checks) {
  std::set<std::string> seen;
  std::vector<runtime::WarmJob> jobs;
  for (const Check& check : checks) {
    try {
      for (runtime::WarmJob& job : check.jobs(destination_of(device))) {
        if (seen.insert(job.program.label).second) jobs.push_back(std::move(job));
      }
    } catch (const std::exception&) {
      continue;  // The check meets the same error, and reports it.
    }
  }
  Progress progress("compiling", jobs.size());
  verify::precompile(device.context, jobs, [&](size_t done) { progress.update(done); });
}

std::string op_of(const Check& check) { return check.kernel.substr(0, check.kernel.find(' ')); }

// Enough of a compiler's log to show its first error.
std::string first_lines(std::string_view text) {
  std::vector<std::string> lines = split(text, "\n");
  if (lines.size() > kMaxDetailLines) {
    lines.resize(kMaxDetailLines);
    lines.emplace_back("...");
  }
  return fmt::format("{}", fmt::join(lines, "\n      "));
}

// Hands out the checks, and prints their results. Thread-safe.
class Scoreboard {
 public:
  explicit Scoreboard(std::span<const Check> checks) : checks_(checks) {}

  // False once every check has been handed out.
  [[nodiscard]] bool has_more() {
    const std::scoped_lock lock(mutex_);
    return skip_abandoned();
  }

  std::optional<size_t> take() {
    const std::scoped_lock lock(mutex_);
    return skip_abandoned() ? std::optional(next_++) : std::nullopt;
  }

  void record(size_t index, const CheckResult& result) {
    const std::scoped_lock lock(mutex_);
    const Check& check = checks_[index];
    const bool has_passed = result.verdict == Verdict::passed;
    fmt::print("{:<6}{}: {}, {}\n", has_passed ? "ok" : "FAIL", check.kernel, check.what,
               first_lines(result.detail));
    std::fflush(stdout);
    if (has_passed) {
      ++passed_;
    } else {
      failed_.insert(index);
    }
    int& faults = faults_in_a_row_[op_of(check)];
    if (faults < kMaxFaultsInARow) faults = result.verdict == Verdict::faulted ? faults + 1 : 0;
  }

  void record_start_failure(std::string reason) {
    const std::scoped_lock lock(mutex_);
    start_failure_ = std::move(reason);
  }

  // Call after all the processes have ended. Returns whether every check passed.
  [[nodiscard]] bool summarise() const {
    const size_t not_run = checks_.size() - passed_ - failed_.size();
    if (passed_ < checks_.size()) fmt::print("\n");
    print_failures();
    for (const auto& [op, count] : skipped_) {
      fmt::print("not run: {} of {}, after {} faults in a row\n", count, op, kMaxFaultsInARow);
    }
    if (next_ < checks_.size()) {
      fmt::print("not run: {}, since {}\n", checks_.size() - next_, start_failure_);
    }
    fmt::print("{} passed, {} failed{}\n", passed_, failed_.size(),
               not_run == 0 ? "" : fmt::format(", {} not run", not_run));
    return passed_ == checks_.size();
  }

 private:
  // Skips the checks of ops that keep faulting. Returns whether any check is left.
  bool skip_abandoned() {
    for (; next_ < checks_.size(); ++next_) {
      const std::string op = op_of(checks_[next_]);
      if (faults_in_a_row_[op] < kMaxFaultsInARow) return true;
      ++skipped_[op];
    }
    return false;
  }

  // Names every failed check if there are few, and otherwise the first of each op.
  void print_failures() const {
    std::map<std::string, size_t> counts;
    for (const size_t index : failed_) ++counts[op_of(checks_[index])];
    const bool names_all = failed_.size() <= kMaxNamedFailures;
    for (const size_t index : failed_) {
      const Check& check = checks_[index];
      const size_t count = names_all ? 1 : std::exchange(counts[op_of(check)], 0);
      if (count == 0) continue;
      fmt::print("failed: {}: {}{}\n", check.kernel, check.what,
                 count == 1 ? "" : fmt::format(", and {} more of {}", count - 1, op_of(check)));
    }
  }

  std::span<const Check> checks_;
  std::mutex mutex_;
  size_t next_ = 0;
  size_t passed_ = 0;
  std::set<size_t> failed_;
  std::map<std::string, int> faults_in_a_row_;  // by op
  std::map<std::string, size_t> skipped_;       // by op
  std::string start_failure_;
};

// Keeps one child process busy, and replaces it after a fault. If no process will start, as on a
// GPU in exclusive mode, the checks are left to the other threads.
void feed_process(Scoreboard& board, const Arguments& arguments) {
  try {
    while (board.has_more()) {
      CheckProcess process(arguments.command_line, Seconds(arguments.timeout));
      while (const std::optional<size_t> index = board.take()) {
        const CheckResult result = process.run(*index);
        board.record(*index, result);
        if (result.verdict == Verdict::faulted) break;
      }
    }
  } catch (const std::exception& error) {
    board.record_start_failure(error.what());
  }
}

}  // namespace

int verify(const Context& context, const Arguments& arguments) {
  const DeviceRef device{context, context.find_device(arguments.target().c_str())};
  const std::vector<Check> checks =
      verify::checks_for(arguments.words, target_of(device), arguments.exhaustive);
  if (arguments.serves_checks) {
    serve_checks(device, checks);
    return kDone;
  }
  compile_ahead(device, checks);

  fmt::print("{}\n", describe_device(device));
  std::fflush(stdout);
  const size_t processes =
      arguments.jobs > 0 ? arguments.jobs : std::min(runtime::available_cpus(), kDefaultProcesses);
  Scoreboard board(checks);
  std::vector<std::jthread> feeders;
  while (feeders.size() + 1 < std::min(processes, checks.size())) {
    feeders.emplace_back([&] { feed_process(board, arguments); });
  }
  feed_process(board, arguments);
  feeders.clear();
  return board.summarise() ? kDone : kFailed;
}

}  // namespace wavecast::cli
