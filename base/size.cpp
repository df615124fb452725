#include "base/size.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cmath>

namespace wavecast {

std::string size_text(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const int power = (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
  const double count = std::ldexp(static_cast<double>(bytes), -10 * power);
  return fmt::format("{} {}iB", std::round(count * 10) / 10, "KMGTPE"[power - 1]);
}

std::optional<uint64_t> parse_size(std::string_view text) {
  std::string word;
  for (const char c : text) {
    if (c > ' ' || c < 0) word += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  double count = 0;
  const auto [end, error] =
      std::from_chars(word.data(), word.data() + word.size(), count, std::chars_format::fixed);
  std::string_view unit = std::string_view(word).substr(end - word.data());
  if (unit.ends_with('B')) unit.remove_suffix(1);
  if (!unit.empty()) {
    const size_t power = std::string_view("KMGT").find(unit.front());
    const bool is_binary = unit.substr(1) == "I";
    if (power == std::string_view::npos || (unit.size() > 1 && !is_binary)) return std::nullopt;
    count *= std::pow(is_binary ? 1024 : 1000, power + 1);
  }
  if (error != std::errc{} || std::isnan(count) || count < 0 || count >= 0x1p63) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(std::round(count));
}

}  // namespace wavecast
