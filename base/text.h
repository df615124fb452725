#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast {

// ASCII only, whatever the locale.
std::string lowercase(std::string_view text);

std::string_view trim(std::string_view text);

// The pieces between any of the separators, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// The length of the C identifier that the text starts with, or 0.
size_t identifier_length(std::string_view text);

// "a, b or c"
std::string list_choices(const std::vector<std::string>& choices);

// Takes true/false, 1/0, yes/no or on/off. `name` names the setting in the error message.
bool parse_boolean(std::string_view name, std::string_view text);

// "'a', 'b', 'c', 'd' and 7 more", made printable.
std::string list_some(const std::vector<std::string>& names);

// Writes each control character that is not in `kept` as \uXXXX, so that a name from a file cannot
// command a terminal.
std::string printable(std::string_view text, std::string_view kept = "");

// Empty if the variable is not set.
std::string environment(const char* name);

// Drops a number's leading +, which std::from_chars refuses.
inline std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

// Nothing unless all of the text is a number that fits.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace wavecast
