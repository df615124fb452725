#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>

#include "tools/cli/commands.h"
#include "tools/cli/progress.h"
#include "tools/verify/check.h"

namespace wavecast::cli {
namespace {

// Compiles side by side. A failure to store is no reason not to verify; any other would repeat for
// every check.
void compile_ahead(runtime::Context& context, const runtime::Device& device,
                   const std::vector<wavecast::verify::Check>& checks) {
  std::set<std::string> seen;
  std::vector<runtime::WarmJob> jobs;
  for (const wavecast::verify::Check& check : checks) {
    for (runtime::WarmJob& job : check.jobs(device.destination())) {
      if (seen.insert(job.program.label).second) jobs.push_back(std::move(job));
    }
  }
  Progress progress("compiling", jobs.size());
  const auto report = runtime::warm(
      context, jobs, [&](const runtime::WarmReport& so_far) { progress.update(so_far.done()); });
  for (const Error& error : report.errors) {
    if (error.status() != WAVECAST_IO_ERROR) throw Error(error);
  }
}

}  // namespace

int verify(runtime::Context& context, const Arguments& arguments) {
  runtime::Device& device = context.devices().find(arguments.target());
  const std::vector<wavecast::verify::Check> checks =
      wavecast::verify::checks_for(arguments.words, device.target(), arguments.exhaustive);
  compile_ahead(context, device, checks);

  fmt::print("{}: {}, {}\n", runtime::device_name(device.id()), device.target().description(),
             device.model());
  size_t failed = 0;
  for (const wavecast::verify::Check& check : checks) {
    const wavecast::verify::Tally tally = check.run(context, device);
    if (tally.wrong == 0) {
      fmt::print("ok    {}: {}, {} results{}\n", check.kernel, check.what, tally.compared,
                 tally.max_ulps < 0
                     ? ""
                     : fmt::format(", within {:.3f} ulp", std::ceil(tally.max_ulps * 1000) / 1000));
    } else {
      ++failed;
      fmt::print("FAIL  {}: {}, {} of {} wrong; {}\n", check.kernel, check.what, tally.wrong,
                 tally.compared, tally.first_wrong);
    }
    std::fflush(stdout);
  }
  fmt::print("{} passed, {} failed\n", checks.size() - failed, failed);
  return failed == 0 ? kDone : kFailed;
}

}  // namespace wavecast::cli
