// What the `cache` commands share.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/json_output.h"

namespace wavecast::cli {

inline std::string count_of_entries(size_t count) {
  return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

inline cache::DiskCache& own_cache(runtime::Context& context) {
  cache::DiskCache& disk = context.builder().tiers().own();
  if (disk.folders().empty()) {
    fail(WAVECAST_IO_ERROR,
         "there is no home folder to hold the cache: set WAVECAST_CACHE_DIR, or give --cache-dir");
  }
  return disk;
}

}  // namespace wavecast::cli
