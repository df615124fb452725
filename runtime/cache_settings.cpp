#include "runtime/cache_settings.h"

#include <system_error>

#include "base/error.h"
#include "base/size.h"
#include "base/text.h"
#include "cache/hmac.h"

namespace wavecast::runtime {
namespace {

namespace fs = std::filesystem;

fs::path default_cache_dir() {
  if (const fs::path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "wavecast";
  }
  if (const fs::path home = environment("HOME"); home.is_absolute()) {
    return home / ".cache/wavecast";
  }
  return {};
}

cache::Trust parse_trust(const std::string& text) {
  cache::Trust trust;
  for (const std::string& word : split(lowercase(text), ", \t\r\n")) {
    if (const auto user = parse_integer<uid_t>(word)) {
      trust.users.push_back(*user);
    } else if (word == "all") {
      trust.everyone = true;
    } else if (word != "none") {
      reject("WAVECAST_CACHE_TRUST is '{}': give user ids, such as 1000,1001, or 'all'", text);
    }
  }
  return trust;
}

std::optional<cache::RedisUrl> parse_remote(std::string_view text) {
  if (text.empty() || lowercase(text) == "none") return std::nullopt;
  try {
    return cache::RedisUrl::parse(text);
  } catch (const std::invalid_argument& error) {
    reject("WAVECAST_CACHE_REMOTE cannot be used: {}", error.what());
  }
}

// An unreadable key is an error, since going on without one would accept unsigned entries.
std::string read_secret(const wavecast_context_options& options) {
  std::string secret = text_setting(options.cache_key, "WAVECAST_CACHE_KEY");
  const fs::path file = path_setting(nullptr, "WAVECAST_CACHE_KEY_FILE");
  if (secret.empty() && file.empty()) return {};
  try {
    if (secret.empty()) secret = read_stream(file, 1 << 16);
  } catch (const std::system_error& error) {
    fail(WAVECAST_IO_ERROR, "WAVECAST_CACHE_KEY_FILE: {}", error.what());
  }
  const std::string_view key =
      trim(std::string_view(secret).substr(secret.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (key.size() < cache::kMinSecretSize) {
    reject("the cache key has {} bytes, but needs at least {}: 'openssl rand -hex 32' makes one",
           key.size(), cache::kMinSecretSize);
  }
  return std::string(key);
}

}  // namespace

std::string text_setting(const char* option, const char* variable) {
  return option != nullptr && *option != '\0' ? option : environment(variable);
}

fs::path path_setting(const char* option, const char* variable) {
  const std::string value = text_setting(option, variable);
  return value.empty() ? fs::path() : fs::absolute(value);
}

Seconds seconds_setting(const char* option, const char* variable, Seconds fallback) {
  const std::string given = text_setting(option, variable);
  std::string_view text = trim(given);
  if (text.empty()) return fallback;
  if (text.ends_with('s')) text.remove_suffix(1);
  double seconds = -1;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr == text.end() && seconds >= 0 &&
      seconds <= 3600) {
    return Seconds(seconds);
  }
  reject("{} is '{}': give a number of seconds, up to 3600", variable, given);
}

uint64_t parse_size_limit(std::string_view name, std::string_view text) {
  const std::optional<uint64_t> size = lowercase(trim(text)) == "none" ? 0 : parse_size(text);
  if (!size) reject("{} is '{}': give a size such as 500MB or 2GiB, or 'none'", name, text);
  return *size == 0 ? cache::kNoLimit : *size;
}

cache::CacheSettings resolve_cache_settings(const wavecast_context_options& options) {
  cache::CacheSettings settings;
  settings.folder = path_setting(options.cache_dir, "WAVECAST_CACHE_DIR");
  if (settings.folder.empty()) settings.folder = default_cache_dir();
  for (const std::string& folder :
       split(text_setting(options.cache_path, "WAVECAST_CACHE_PATH"), ":")) {
    settings.read_only.push_back(fs::absolute(folder));
  }
  const std::string max_size = text_setting(options.cache_max_size, "WAVECAST_CACHE_MAX_SIZE");
  if (!max_size.empty()) settings.max_size = parse_size_limit("WAVECAST_CACHE_MAX_SIZE", max_size);
  settings.trust = parse_trust(text_setting(options.cache_trust, "WAVECAST_CACHE_TRUST"));
  settings.remote = parse_remote(trim(text_setting(options.cache_remote, "WAVECAST_CACHE_REMOTE")));
  settings.secret = read_secret(options);
  settings.wait = seconds_setting(options.cache_wait, "WAVECAST_CACHE_WAIT", settings.wait);
  return settings;
}

}  // namespace wavecast::runtime
