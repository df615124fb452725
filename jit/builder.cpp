#include "jit/builder.h"

#include <algorithm>
#include <exception>
#include <system_error>

#include "cache/fields.h"
#include "jit/error.h"
#include "jit/flags.h"

namespace wavecast::jit {
namespace {

cache::Digest cache_key(const cache::Digest& source, const Program& program, const Target& target,
                        int code_object_version) {
  return cache::Digest::of(cache::join_fields(
      {std::string(source.view()), cache::join_fields(neutral_flags(program, target)), target.id(),
       std::to_string(target.warp_size), std::to_string(code_object_version)}));
}

std::vector<int> loadable_versions(const Destination& destination) {
  if (destination.target.family() == Family::cpu) return {0};
  const bool amd = destination.target.family() == Family::amd;
  const int newest =
      std::min(destination.newest_code_object_version, amd ? kAmdCodeObjectVersion : kAnyVersion);
  std::vector<int> versions;
  for (int v = newest; v >= (amd ? kHip5CodeObjectVersion : kOldestCudaVersion); --v) {
    versions.push_back(v);
  }
  return versions;
}

std::string describe(const Program& program, const Target& target) {
  return fmt::format("{} for {}", program.label, target.description());
}

Binary from_entry(cache::Entry&& entry) {
  return {
      .bytes = std::move(entry.bytes), .producer = std::move(entry.producer), .from_cache = true};
}

}  // namespace

Builder::Builder(const BuilderSettings& settings, const Log& log)
    : log_(log),
      cache_(settings.cache_dir),
      toolchain_(settings.toolchain, log),
      no_compile_(settings.no_compile) {}

Builder::Found Builder::look_up(const Program& program, const Destination& destination) {
  const Target& wanted = destination.target;
  const std::vector<CompilerKind> kinds = toolchain_.candidates(wanted);
  std::vector<Target> targets{wanted};
  if (destination.is_device) {
    targets = wanted.equivalents();
    std::ranges::copy(wanted.ancestors(), std::back_inserter(targets));
  }
  Found found;
  for (const Target& target : targets) {
    const cache::Digest source = Source(program, target).digest();
    for (const int version : loadable_versions(destination)) {
      std::optional<cache::Entry> entry = cache_.load(cache_key(source, program, target, version));
      if (!entry) continue;
      const auto kind =
          std::ranges::find(kinds, entry->producer.substr(0, entry->producer.find(':')), name_of);
      if (kind == kinds.end()) continue;
      if (target.processor == wanted.processor &&
          (no_compile_ || toolchain_.compiler(*kind).identity == entry->producer)) {
        return {.entry = std::move(entry), .is_current = true};
      }
      if (!found.entry) found.entry = std::move(entry);
    }
  }
  return found;
}

Binary Builder::compile_and_store(const Program& program, const Destination& destination) {
  const Target& target = destination.target;
  Compiled compiled = toolchain_.compile(program, target, destination.newest_code_object_version);
  Binary binary{.bytes = std::move(compiled.bytes), .producer = std::move(compiled.producer)};
  try {
    cache_.store(
        cache_key(Source(program, target).digest(), program, target, compiled.code_object_version),
        {.label = describe(program, target), .producer = binary.producer, .bytes = binary.bytes});
  } catch (const std::system_error& error) {
    binary.store_error =
        fmt::format("{}; set WAVECAST_CACHE_DIR to a writable folder", error.what());
    if (destination.is_device && !warned_about_storing_.test_and_set()) {
      log_.warn("kernels are not being cached: " + binary.store_error);
    }
  }
  return binary;
}

// A device that is newer than its compiler gets code for an ancestor.
Binary Builder::compile_closest(const Program& program, Destination destination) {
  const auto ancestors =
      destination.is_device ? destination.target.ancestors() : std::vector<Target>{};
  std::exception_ptr first_refusal;
  for (size_t next = 0;; ++next) {
    try {
      return compile_and_store(program, destination);
    } catch (const Error& error) {
      if (error.status() != WAVECAST_UNAVAILABLE) throw;
      if (!first_refusal) first_refusal = std::current_exception();
    }
    if (next == ancestors.size()) std::rethrow_exception(first_refusal);
    destination.target = ancestors[next];
  }
}

Binary Builder::build(const Program& program, const Destination& destination) {
  Found found = look_up(program, destination);
  if (!found.entry) {
    if (!no_compile_) return compile_closest(program, destination);
    fail(WAVECAST_NOT_CACHED,
         "{} is not in the cache, and WAVECAST_NO_COMPILE forbids compiling: run 'wavecast warm' "
         "first",
         describe(program, destination.target));
  }
  if (!found.is_current && !no_compile_) {
    try {
      return compile_and_store(program, destination);
    } catch (const std::exception& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      if (ours == nullptr || ours->status() != WAVECAST_UNAVAILABLE) {
        log_.warn(fmt::format("using an older cache entry, since {}", error.what()));
      }
    }
  }
  log_.debug("found " + describe(program, destination.target) + " in the cache");
  return from_entry(*std::move(found.entry));
}

}  // namespace wavecast::jit
