#include "jit/builder.h"

#include <exception>
#include <system_error>

#include "base/error.h"

namespace wavecast::jit {
namespace {

using cache::Tier;

// Adds the seconds that a scope takes to a total.
class Stopwatch {
 public:
  explicit Stopwatch(std::atomic<double>& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += Seconds(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::atomic<double>& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

std::string describe(const Program& program, const Target& target) {
  return fmt::format("{} for {}", program.label, target.description());
}

// One call of Builder::build. After a miss, a file lock picks one compiling process among those
// that share the folder, and a Redis lease picks one among the nodes that share the server. The
// others wait, and then search again.
class Builder::Build {
 public:
  Build(Builder& builder, const Program& program, const Destination& destination, Purpose purpose)
      : builder_(builder),
        tiers_(builder.tiers_),
        counters_(builder.counters_),
        program_(program),
        destination_(destination),
        purpose_(purpose),
        lookup_(program, destination, builder.toolchain_, builder.no_compile_) {}

  Binary run() {
    if (lookup_.search_memory(tiers_) || lookup_.search_disk(tiers_, builder_.last_hit_)) {
      return hit();
    }
    cache::Remote* const remote = tiers_.remote();
    if (!lookup_.can_compile()) {
      return remote != nullptr && lookup_.search_remote(*remote) ? hit() : miss();
    }
    const Digest name = CacheKeys(program_, destination_.target).of_any_version();
    const Deadline deadline(builder_.wait_, builder_.stop_.get_token());
    const cache::DiskCache::CompileLock compile_lock = lock_on_disk(name, deadline);
    if (lookup_.search_disk(tiers_, builder_.last_hit_)) return hit();
    if (remote == nullptr) return miss();
    cache::Remote::Lease lease(*remote, name);
    return fetch_or_take_lease(*remote, lease, deadline) ? hit() : miss();
  }

 private:
  void warn_of_timeout(const Deadline& deadline) const {
    if (deadline.is_stopped() || deadline.limit().count() == 0) return;
    builder_.log_.warn_once(
        "wait",
        fmt::format("compiling {} here too, since another process has not finished it in {} s",
                    describe(program_, destination_.target), deadline.limit().count()));
  }

  cache::DiskCache::CompileLock lock_on_disk(const Digest& name, const Deadline& deadline) {
    const Stopwatch stopwatch(counters_.wait_seconds);
    cache::DiskCache::CompileLock compile_lock = tiers_.own().lock_key(name, deadline);
    if (compile_lock.result == LockResult::busy) warn_of_timeout(deadline);
    return compile_lock;
  }

  // Waits until the server has the entry, and returns true, or until this node should compile it.
  bool fetch_or_take_lease(cache::Remote& remote, cache::Remote::Lease& lease,
                           const Deadline& deadline) {
    const Stopwatch stopwatch(counters_.wait_seconds);
    while (!lookup_.search_remote(remote)) {
      // The lease's last holder may have published the entry since the search above.
      if (lease.try_acquire()) return lookup_.search_remote(remote);
      if (!deadline.pause()) {
        warn_of_timeout(deadline);
        return false;
      }
    }
    return true;
  }

  Binary hit() {
    auto [entry, tier] = *std::move(lookup_.best());  // NOLINT(bugprone-unchecked-optional-access)
    ++(tier == Tier::own         ? counters_.disk_hits
       : tier == Tier::read_only ? counters_.read_only_hits
                                 : counters_.remote_hits);
    if (builder_.log_.has_debug()) {
      builder_.log_.debug(fmt::format("found {} in the {}cache",
                                      describe(program_, destination_.target),
                                      tier == Tier::own      ? ""
                                      : tier == Tier::remote ? "remote "
                                                             : "read-only "));
    }
    std::string store_error = tier == Tier::remote ? store(entry) : "";
    const bool is_shared = tier == Tier::remote || (must_store() && publish(entry));
    return {.bytes = std::move(entry.bytes),
            .producer = std::move(entry.producer),
            .key = entry.key,
            .from_cache = true,
            .is_shared = is_shared,
            .store_error = std::move(store_error)};
  }

  Binary miss() {
    if (lookup_.best()) return recompile_or_use_fallback();
    ++counters_.misses;
    tiers_.check_read_only_folders();
    if (!builder_.no_compile_) return compile_closest();
    fail(WAVECAST_NOT_CACHED,
         "{} is not in the cache, and WAVECAST_NO_COMPILE forbids compiling: run 'wavecast warm' "
         "first{}",
         describe(program_, destination_.target), tiers_.last_problem());
  }

  Binary recompile_or_use_fallback() {
    if (!lookup_.can_compile()) return hit();
    try {
      Binary binary = compile(program_, destination_.target);
      ++counters_.misses;
      return binary;
    } catch (const std::exception& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      if (ours == nullptr || ours->status() != WAVECAST_UNAVAILABLE) {
        builder_.log_.warn(fmt::format("using an older cache entry, since {}", error.what()));
      }
    }
    return hit();
  }

  // If the compiler does not know a device, compiles for the closest older processor that it knows.
  Binary compile_closest() {
    std::vector targets{destination_.target};
    if (destination_.is_device) {
      std::ranges::copy(destination_.target.ancestors(), std::back_inserter(targets));
    }
    std::string first_refusal;
    for (const Target& target : targets) {
      try {
        if (target == destination_.target) return compile(program_, target);
        return compile(program_.for_target(target), target);
      } catch (const Error& error) {
        if (error.status() != WAVECAST_UNAVAILABLE) throw;
        if (first_refusal.empty()) first_refusal = error.what();
      }
    }
    fail(WAVECAST_UNAVAILABLE, "{}{}", first_refusal, tiers_.last_problem());
  }

  Binary compile(const Program& program, const Target& target) {
    CompileResult compiled = [&] {
      const Stopwatch stopwatch(counters_.compile_seconds);
      return builder_.toolchain_.compile(program, target, destination_.newest_code_object_version);
    }();
    ++counters_.compiles;
    cache::Entry entry{.key = CacheKeys(program, target).of_version(compiled.code_object_version),
                       .label = describe(program, target),
                       .producer = std::move(compiled.producer),
                       .bytes = std::move(compiled.bytes)};
    std::string store_error = store(entry);
    const bool is_shared = publish(entry);
    return {.bytes = std::move(entry.bytes),
            .producer = std::move(entry.producer),
            .key = entry.key,
            .is_shared = is_shared,
            .store_error = std::move(store_error)};
  }

  // Returns why the entry could not be stored, or empty.
  std::string store(const cache::Entry& entry) {
    try {
      tiers_.own().store(entry);
      return {};
    } catch (const std::system_error& error) {
      ++counters_.store_failures;
      std::string reason =
          fmt::format("{}; set WAVECAST_CACHE_DIR to a writable folder", error.what());
      if (!must_store()) {
        builder_.log_.warn_once(cache::kOwnCacheTopic, "kernels are not being cached: " + reason);
      }
      return purpose_ == Purpose::use || must_store() ? reason : "";
    }
  }

  bool publish(const cache::Entry& entry) {
    return tiers_.remote() != nullptr && tiers_.remote()->publish(entry);
  }

  // With compiling off, warming only checks that each kernel is available, and need not store it.
  [[nodiscard]] bool must_store() const {
    return purpose_ == Purpose::warm && !builder_.no_compile_;
  }

  Builder& builder_;
  cache::Tiers& tiers_;
  Counters& counters_;
  const Program& program_;
  const Destination& destination_;
  Purpose purpose_;
  Lookup lookup_;
};

Builder::Builder(const BuilderSettings& settings, const Log& log)
    : log_(log),
      tiers_(
          settings.cache,
          [log](std::string_view topic, const std::string& message) {
            log.warn_once(topic, message);
          },
          stop_.get_token()),
      toolchain_(settings.toolchain, log, stop_.get_token()),
      wait_(settings.cache.wait),
      no_compile_(settings.no_compile) {}

Binary Builder::build(const Program& program, const Destination& destination, Purpose purpose) {
  return Build(*this, program, destination, purpose).run();
}

wavecast_counters Builder::counters() {
  return {.struct_size = sizeof(wavecast_counters),
          .disk_hits = counters_.disk_hits,
          .read_only_hits = counters_.read_only_hits,
          .remote_hits = counters_.remote_hits,
          .misses = counters_.misses,
          .compiles = counters_.compiles,
          .store_failures = counters_.store_failures,
          .evictions = tiers_.own().evictions(),
          .compile_seconds = counters_.compile_seconds,
          .wait_seconds = counters_.wait_seconds};
}

}  // namespace wavecast::jit
