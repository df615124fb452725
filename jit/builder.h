#pragma once

#include <atomic>
#include <optional>
#include <stop_token>
#include <string>

#include "cache/tiers.h"
#include "jit/compilers/toolchain.h"
#include "jit/lookup.h"

namespace wavecast::jit {

struct Binary {
  std::string bytes;
  std::string producer;
  Digest key;
  bool from_cache = false;
  bool is_shared = false;   // known to be on the remote tier
  std::string store_error;  // why the binary could not be stored on disk
};

struct BuilderSettings {
  ToolchainSettings toolchain;
  cache::CacheSettings cache;
  bool no_compile = false;
};

enum class Purpose : uint8_t {
  use,
  warm,  // a failure to store is the caller's to report, and a hit is shared with the remote tier
};

// The label of the program's cache entry.
std::string describe(const Program& program, const Target& target);

// Turns a program into a binary, from the cache or else from a compiler. Thread-safe.
class Builder {
 public:
  Builder(const BuilderSettings& settings, const Log& log);

  Binary build(const Program& program, const Destination& destination,
               Purpose purpose = Purpose::use);

  // Cancels waits for locks, the server and compilers, in running builds and in all later ones.
  void stop() { stop_.request_stop(); }

  [[nodiscard]] wavecast_counters counters();

  Toolchain& toolchain() { return toolchain_; }
  cache::Tiers& tiers() { return tiers_; }

 private:
  class Build;

  struct Counters {
    std::atomic<uint64_t> disk_hits;
    std::atomic<uint64_t> read_only_hits;
    std::atomic<uint64_t> remote_hits;
    std::atomic<uint64_t> misses;
    std::atomic<uint64_t> compiles;
    std::atomic<uint64_t> store_failures;
    std::atomic<double> compile_seconds;
    std::atomic<double> wait_seconds;
  };

  Log log_;
  std::stop_source stop_;
  cache::Tiers tiers_;
  Toolchain toolchain_;
  Seconds wait_;
  bool no_compile_;
  std::atomic<EntryLocation> last_hit_;
  Counters counters_{};
};

}  // namespace wavecast::jit
