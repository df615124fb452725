// Reads the cache's settings from a context's options and the environment.
#pragma once

#include "cache/tiers.h"
#include "wavecast/wavecast.h"

namespace wavecast::runtime {

// Returns `option` unless it is null or empty, and otherwise the environment variable's value.
std::string text_setting(const char* option, const char* variable);

// The path is made absolute, since the program may change its working directory later, and compiler
// workers have their own.
std::filesystem::path path_setting(const char* option, const char* variable);

Seconds seconds_setting(const char* option, const char* variable, Seconds fallback);

// `name` is the setting's name in errors. "0" and "none" mean no limit.
uint64_t parse_size_limit(std::string_view name, std::string_view text);

cache::CacheSettings resolve_cache_settings(const wavecast_context_options& options);

}  // namespace wavecast::runtime
