#include "cache/remote/redis_url.h"

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <stdexcept>

#include "base/text.h"

namespace wavecast::cache {
namespace {

[[noreturn]] void refuse(const char* reason) { throw std::invalid_argument(reason); }

// Cuts `text` short at index `mark`, and returns what came after that index. Nothing for npos.
std::optional<std::string_view> cut_at(std::string_view& text, size_t mark) {
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view tail = text.substr(mark + 1);
  text = text.substr(0, mark);
  return tail;
}

// A % that starts no escape stands for itself.
std::string unescape(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' && at + 2 < text.size()
                          ? parse_integer<unsigned char>(text.substr(at + 1, 2), 16)
                          : std::nullopt;
    result += byte ? static_cast<char>(*byte) : text[at];
    if (byte) at += 2;
  }
  return result;
}

Seconds parse_query(std::string_view query) {
  const std::string_view value = cut_at(query, query.find('=')).value_or("");
  double seconds = 0;
  const bool is_number = std::from_chars(value.begin(), value.end(), seconds).ptr == value.end();
  if (query == "timeout" && is_number && seconds > 0 && seconds <= 3600) return Seconds(seconds);
  refuse("its only option is ?timeout=SECONDS, above 0 and up to 3600");
}

}  // namespace

RedisUrl RedisUrl::parse(std::string_view text) {
  constexpr std::string_view kScheme = "redis://";
  const std::string lower = lowercase(text);
  if (lower.starts_with("rediss://")) {
    refuse("TLS is not supported: connect through a local proxy");
  }
  if (!lower.starts_with(kScheme)) {
    refuse("write redis://[[user]:password@]host[:port][/database]");
  }
  text.remove_prefix(kScheme.size());
  RedisUrl url;
  // The last @ counts, so that a password needs escapes for nothing but %.
  if (const auto address = cut_at(text, text.rfind('@'))) {
    const auto password = cut_at(text, text.find(':'));
    url.user = password ? unescape(text) : "";
    url.password = unescape(password.value_or(text));
    text = *address;
  }
  if (const auto query = cut_at(text, text.find('?'))) url.timeout = parse_query(*query);
  if (const auto database = cut_at(text, text.find('/')); database && !database->empty()) {
    url.database = parse_integer<int>(*database).value_or(-1);
    if (url.database < 0) refuse("its database is a number from 0");
  }
  const size_t after_host = text.starts_with('[') ? text.find(']') : 0;
  if (const auto port = cut_at(text, text.find(':', after_host))) {
    url.port = parse_integer<uint16_t>(*port).value_or(0);
    if (url.port == 0) refuse("its port is a number from 1 to 65535");
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty() || text.find_first_of(" ,[]") != std::string_view::npos) {
    refuse("it needs one host name or address");
  }
  url.host = text;
  return url;
}

std::string RedisUrl::shown() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("redis://{}:{}/{}", is_ipv6 ? "[" + host + "]" : host, port, database);
}

}  // namespace wavecast::cache
