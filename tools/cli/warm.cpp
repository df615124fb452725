// `warm`: compiles kernels into the cache ahead of use.
#include "runtime/warm/warm.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/progress.h"
#include "tools/cli/user_kernel.h"

namespace wavecast::cli {
namespace {

constexpr size_t kErrorsShown = 5;

std::vector<jit::Destination> destinations_of(runtime::Context& context,
                                              const Arguments& arguments) {
  std::vector<jit::Destination> destinations;
  for (const std::string& name :
       arguments.targets.empty() ? std::vector<std::string>{""} : arguments.targets) {
    const jit::Destination& destination =
        destinations.emplace_back(context.devices().destination(name));
    // A compiler of the wrong family is a mistake in the command, so it stops all the work.
    static_cast<void>(context.builder().toolchain().candidates(destination.target));
  }
  return destinations;
}

std::vector<runtime::WarmJob> plan(runtime::Context& context, const Arguments& arguments) {
  if (arguments.words.empty() && arguments.files.empty()) {
    reject("give a spec, such as 'cast from=f32 to=fp8', or --manifest FILE");
  }
  if (!arguments.files.empty() && !arguments.variants.empty()) {
    reject("a manifest's kernels are built in all their variants: leave out --variant");
  }
  const auto [index, count] = parse_shard(arguments.shard);
  const std::vector<jit::Destination> destinations = destinations_of(context, arguments);
  const std::optional<UserKernel> own = user_kernel(arguments);
  std::vector<runtime::WarmJob> jobs;
  for (const std::string& manifest : arguments.files) {
    std::vector<runtime::WarmJob> listed = runtime::plan_manifest(manifest, destinations);
    if (listed.empty()) context.settings().log.warn(fmt::format("'{}' lists no kernel", manifest));
    std::ranges::move(listed, std::back_inserter(jobs));
  }
  for (const jit::Destination& destination : destinations) {
    if (arguments.words.empty()) break;
    std::ranges::move(own ? runtime::plan_warm(own->code, own->parameters, destination)
                          : runtime::plan_warm(arguments.words, destination, arguments.variants),
                      std::back_inserter(jobs));
  }
  return runtime::distinct_jobs(std::move(jobs), index, count);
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
  const bool has_remote = context.builder().tiers().remote() != nullptr;
  if (arguments.json) {
    fmt::print("{{\"compiled\": {}, \"cached\": {}, \"failed\": {}, {}\"seconds\": {:.3f}}}\n",
               report.compiled, report.cached, report.failed,
               has_remote ? fmt::format("\"shared\": {}, ", report.shared) : "", elapsed.count());
  } else {
    fmt::print("{} compiled, {} already cached, {} failed, {}in {:.1f} s\n", report.compiled,
               report.cached, report.failed,
               has_remote ? fmt::format("{} shared, ", report.shared) : "", elapsed.count());
  }
  return report.failed == 0 ? kDone : kFailed;
}

}  // namespace wavecast::cli
