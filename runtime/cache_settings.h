// The settings that say where entries are kept and whose are trusted, and the ways to read one.
#pragma once

#include "cache/tiers.h"
#include "wavecast/wavecast.h"

namespace wavecast::runtime {

// The option if it is not null or empty, and otherwise the variable.
std::string text_setting(const char* option, const char* variable);

// Absolute, since the program may change folder later, and a worker runs in another one.
std::filesystem::path path_setting(const char* option, const char* variable);

cache::Seconds seconds_setting(const char* option, const char* variable, cache::Seconds fallback);

// `name` is for the error. "0" and "none" are no limit.
uint64_t parse_size_limit(std::string_view name, std::string_view text);

cache::Settings resolve_cache_settings(const wavecast_context_options& options);

}  // namespace wavecast::runtime
