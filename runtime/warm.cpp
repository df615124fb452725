#include "runtime/warm.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <system_error>
#include <thread>
#include <variant>

#include "runtime/parameters.h"

namespace wavecast::runtime {
namespace {

// Whether it was in the cache already, or why it is not there now.
std::variant<bool, Error> run_job(Context& context, const WarmJob& job) {
  try {
    const jit::Binary binary = context.builder().build(job.program, job.destination);
    if (!binary.store_error.empty()) return Error(WAVECAST_IO_ERROR, binary.store_error);
    return binary.from_cache;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(WAVECAST_IO_ERROR, error.what());
  }
}

void record(WarmReport& report, const std::variant<bool, Error>& outcome) {
  if (const auto* error = std::get_if<Error>(&outcome)) {
    ++report.failed;
    const auto same = [&](const Error& other) {
      return std::string_view(other.what()) == error->what();
    };
    if (std::ranges::none_of(report.errors, same)) report.errors.push_back(*error);
  } else {
    ++(std::get<bool>(outcome) ? report.cached : report.compiled);
  }
}

}  // namespace

std::vector<WarmJob> plan_warm(const Words& words, const jit::Destination& destination,
                               const std::vector<std::string>& variants) {
  const std::vector<Spec> specs = expand_specs(words, destination.target);
  const Op& op = specs.front().op();
  std::set<size_t> chosen;
  for (const std::string& name : variants) chosen.insert(find_variant(op.name, op.variants, name));
  std::vector<WarmJob> jobs;
  for (const Spec& spec : specs) {
    for (size_t variant = 0; variant < variants_of(spec).size(); ++variant) {
      if (chosen.empty() || chosen.contains(variant)) {
        jobs.push_back(
            {.program = op.program(spec, variant, destination.target), .destination = destination});
      }
    }
  }
  return jobs;
}

std::vector<WarmJob> plan_warm(const jit::UserSource& source, const Words& parameters,
                               const jit::Destination& destination) {
  const jit::Destination lanes = in_gpu_form(destination);
  std::vector<WarmJob> jobs;
  for (jit::Program& program : user_programs(source, parameters, lanes.target)) {
    jobs.push_back({.program = std::move(program), .destination = lanes});
  }
  return jobs;
}

WarmReport warm(Context& context, const std::vector<WarmJob>& jobs,
                const std::function<void(const WarmReport&)>& progress) {
  WarmReport report;
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < jobs.size(); index = next++) {
      const auto outcome = run_job(context, jobs[index]);
      const std::scoped_lock lock(mutex);
      record(report, outcome);
      if (progress) progress(report);
    }
  };
  std::vector<std::jthread> helpers;
  const size_t threads = std::min<size_t>(context.settings().builder.toolchain.jobs, jobs.size());
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error& error) {
    context.settings().log.warn(std::string("running fewer jobs than asked for: ") + error.what());
  }
  work();
  helpers.clear();
  return report;
}

}  // namespace wavecast::runtime
