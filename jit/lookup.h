// Which cache entries can serve a request, and how well.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "cache/tiers.h"
#include "jit/toolchain.h"

namespace wavecast::jit {

// Where a binary is to run.
struct Destination {
  Target target;
  // A device takes any code that runs on it. A target that the user named gets its own.
  bool is_device = false;
  // The newest that its driver loads, where that is known.
  int newest_code_object_version = kAnyVersion;
};

// The key for each code object version of a program on a target.
class Keys {
 public:
  Keys(const Program& program, const Target& target);

  cache::Digest of_version(int code_object_version);
  // One that stands for them all, as the name of a lock.
  cache::Digest of_any_version() { return of_version(-1); }

 private:
  std::string prefix_;
};

// Where a search ended. A cache is warmed in one way as a rule, so the next entry is there too.
struct alignas(4) Trail {
  uint8_t target = 0;
  uint8_t version = 0;
  uint16_t place = 0;
};

// Keeps the best entry that it has seen. It points into its arguments.
class Lookup {
 public:
  Lookup(const Program& program, const Destination& destination, Toolchain& toolchain,
         bool no_compile);

  // Each says whether the entry is one that needs no compile.
  bool search_held(cache::Tiers& tiers);
  bool search_disk(cache::Tiers& tiers, std::atomic<Trail>& last);
  bool search_remote(cache::Remote& remote);

  [[nodiscard]] bool can_compile() const;

  struct Found {
    cache::Entry entry;
    cache::Tier tier;
  };
  // After a search that failed, this serves if nothing can be compiled.
  std::optional<Found>& found() { return found_; }

 private:
  // Calls visit(key, trail), the best first, until it returns true.
  template <class Visit>
  bool for_each_key(Visit visit);
  [[nodiscard]] bool is_for_this_processor(Trail trail) const {
    return trail.target < equivalents_;
  }
  bool consider(cache::Entry& entry, cache::Tier tier, Trail trail);

  const Program& program_;
  const Destination& destination_;
  Toolchain& toolchain_;
  bool no_compile_;
  std::vector<CompilerKind> kinds_;
  std::vector<Target> targets_;  // the equivalents, and then, once needed, the ancestors
  size_t equivalents_;
  std::optional<Found> found_;
};

}  // namespace wavecast::jit
