#include "base/text.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <span>

#include "base/error.h"

namespace wavecast {
namespace {

// The code point that UTF-8 text starts with, and its length. A stray byte stands for itself.
std::pair<uint32_t, size_t> first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > std::min<size_t>(text.size(), 4)) return {lead, 1};
  uint32_t code = lead & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return {lead, 1};
    code = code << 6 | (next & 0x3F);
  }
  return {code, length};
}

// The C0 and C1 controls, and the marks that break a line or change the direction of text.
bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x61C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

size_t identifier_length(std::string_view text) {
  constexpr std::string_view kAllowed =
      "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (!text.empty() && text[0] >= '0' && text[0] <= '9') return 0;
  return std::min(text.find_first_not_of(kAllowed), text.size());
}

std::string list_choices(const std::vector<std::string>& choices) {
  std::string text;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) text += i + 1 == choices.size() ? " or " : ", ";
    text += choices[i];
  }
  return text;
}

bool parse_boolean(std::string_view name, std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "true" || word == "1" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "0" || word == "no" || word == "off") return false;
  reject("{} is true or false, not '{}'", name, text);
}

std::string list_some(const std::vector<std::string>& names) {
  constexpr size_t kShown = 4;
  std::vector<std::string> quoted;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kShown))) {
    quoted.push_back(fmt::format("'{}'", printable(name)));
  }
  const size_t rest = names.size() - quoted.size();
  return fmt::format("{}{}", fmt::join(quoted, ", "),
                     rest > 0 ? fmt::format(" and {} more", rest) : "");
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    const bool is_escaped = is_control(code) && kept.find(text[0]) == std::string_view::npos;
    result += is_escaped ? fmt::format("\\u{:04x}", code) : text.substr(0, length);
    text.remove_prefix(length);
  }
  return result;
}

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace wavecast
