#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>

#include "cache/disk_cache.h"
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

struct Binary {
  std::string bytes;
  std::string producer;
  bool from_cache = false;
  std::string store_error;  // why it was compiled but is not in the cache
};

struct BuilderSettings {
  ToolchainSettings toolchain;
  std::filesystem::path cache_dir;
  bool no_compile = false;
};

// From a program to a binary, through the cache. Thread-safe.
class Builder {
 public:
  Builder(const BuilderSettings& settings, const Log& log);

  Binary build(const Program& program, const Destination& destination);

  Toolchain& toolchain() { return toolchain_; }

 private:
  struct Found {
    std::optional<cache::Entry> entry;
    bool is_current = false;  // otherwise it serves only if nothing can be compiled
  };
  Found look_up(const Program& program, const Destination& destination);
  Binary compile_and_store(const Program& program, const Destination& destination);
  Binary compile_closest(const Program& program, Destination destination);

  Log log_;
  cache::DiskCache cache_;
  Toolchain toolchain_;
  bool no_compile_;
  std::atomic_flag warned_about_storing_;
};

}  // namespace wavecast::jit
