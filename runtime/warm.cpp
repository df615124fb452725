#include "runtime/warm.h"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <variant>

#include "cache/bundle.h"
#include "cache/size.h"
#include "jit/error.h"

namespace wavecast::runtime {
namespace {

struct Stored {
  cache::Digest key;
  bool was_cached;
  bool is_shared;
};
using Outcome = std::variant<Stored, Error>;

Outcome run_job(Context& context, const WarmJob& job) {
  try {
    const jit::Binary binary =
        context.builder().build(job.program, job.destination, jit::Purpose::warm);
    if (!binary.store_error.empty()) return Error(WAVECAST_IO_ERROR, binary.store_error);
    return Stored{
        .key = binary.key, .was_cached = binary.from_cache, .is_shared = binary.is_shared};
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(WAVECAST_IO_ERROR, error.what());
  }
}

size_t& count_for(WarmReport& report, const Stored& stored) {
  return stored.was_cached ? report.cached : report.compiled;
}

void add_failure(WarmReport& report, const Error& error) {
  ++report.failed;
  const auto same = [&](const Error& other) {
    return std::string_view(other.what()) == error.what();
  };
  if (std::ranges::none_of(report.errors, same)) report.errors.push_back(error);
}

// The later jobs may have pushed out the earlier ones.
void check_still_stored(cache::Tiers& tiers, const std::vector<Stored>& all, WarmReport& report) {
  for (const Stored& stored : all) {
    if (tiers.has_on_disk(stored.key)) continue;
    --count_for(report, stored);
    add_failure(
        report,
        Error(WAVECAST_IO_ERROR,
              fmt::format(
                  "the kernels do not fit the cache's limit of {}: raise WAVECAST_CACHE_MAX_SIZE",
                  cache::size_text(tiers.own().max_size()))));
  }
}

}  // namespace

WarmReport warm(Context& context, const std::vector<WarmJob>& jobs,
                const std::function<void(const WarmReport&)>& progress) {
  WarmReport report;
  std::vector<Stored> stored;
  cache::Tiers& tiers = context.builder().tiers();
  const size_t evictions = tiers.own().evictions();
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < jobs.size(); index = next++) {
      const Outcome outcome = run_job(context, jobs[index]);
      const std::scoped_lock lock(mutex);
      if (const auto* error = std::get_if<Error>(&outcome)) {
        add_failure(report, *error);
      } else {
        ++count_for(report, stored.emplace_back(std::get<Stored>(outcome)));
      }
      if (progress) progress(report);
    }
  };
  std::vector<std::jthread> helpers;
  const size_t threads =
      std::min<size_t>(context.settings().builder.toolchain.workers.jobs, jobs.size());
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error& error) {
    context.settings().log.warn(std::string("running fewer jobs than asked for: ") + error.what());
  }
  work();
  helpers.clear();
  report.shared = std::ranges::count(stored, true, &Stored::is_shared);
  if (tiers.own().evictions() == evictions) return report;
  check_still_stored(tiers, stored, report);
  // They may be those of another shard.
  if (report.failed == 0) context.settings().log.warn(tiers.own().eviction_notice());
  return report;
}

std::string bundle_of(Context& context, const std::vector<WarmJob>& jobs) {
  // This compiles in parallel. A failure that matters happens again below.
  warm(context, jobs);
  std::map<cache::Digest, cache::Entry> entries;
  for (const auto& [program, destination] : jobs) {
    jit::Binary binary = context.builder().build(program, destination);
    entries[binary.key] = {.key = binary.key,
                           .label = jit::describe(program, destination.target),
                           .producer = std::move(binary.producer),
                           .bytes = std::move(binary.bytes)};
  }
  return cache::make_bundle(entries, context.settings().builder.cache.secret);
}

}  // namespace wavecast::runtime
