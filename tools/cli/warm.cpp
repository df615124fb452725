#include "runtime/warm.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "tools/cli/commands.h"
#include "tools/cli/progress.h"
#include "tools/cli/user_kernel.h"

namespace wavecast::cli {
namespace {

constexpr size_t kErrorsShown = 5;

std::vector<runtime::WarmJob> plan(runtime::Context& context, const Arguments& arguments) {
  std::vector<runtime::WarmJob> jobs;
  std::vector<jit::Target> seen;
  const std::optional<UserKernel> own = user_kernel(arguments);
  for (const std::string& name :
       arguments.targets.empty() ? std::vector<std::string>{""} : arguments.targets) {
    const jit::Destination destination = context.devices().destination(name);
    if (std::ranges::find(seen, destination.target) != seen.end()) continue;
    seen.push_back(destination.target);
    // A compiler of the wrong family is a mistake in the command, so it stops all the work.
    static_cast<void>(context.builder().toolchain().candidates(destination.target));
    std::ranges::move(own ? runtime::plan_warm(own->source, own->parameters, destination)
                          : runtime::plan_warm(arguments.words, destination, arguments.variants),
                      std::back_inserter(jobs));
  }
  return jobs;
}

}  // namespace

int warm(runtime::Context& context, const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const std::vector<runtime::WarmJob> jobs = plan(context, arguments);
  const runtime::WarmReport report = [&] {
    Progress progress("warming", jobs.size());
    return runtime::warm(
        context, jobs, [&](const runtime::WarmReport& so_far) { progress.update(so_far.done()); });
  }();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  for (size_t i = 0; i < std::min(report.errors.size(), kErrorsShown); ++i) {
    fmt::print(stderr, "wavecast: {}\n", report.errors[i].what());
  }
  if (report.errors.size() > kErrorsShown) {
    fmt::print(stderr, "wavecast: and {} more errors\n", report.errors.size() - kErrorsShown);
  }
  if (arguments.json) {
    fmt::print("{{\"compiled\": {}, \"cached\": {}, \"failed\": {}, \"seconds\": {:.3f}}}\n",
               report.compiled, report.cached, report.failed, elapsed.count());
  } else {
    fmt::print("{} compiled, {} already cached, {} failed, in {:.1f} s\n", report.compiled,
               report.cached, report.failed, elapsed.count());
  }
  return report.failed == 0 ? kDone : kFailed;
}

}  // namespace wavecast::cli
