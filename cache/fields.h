// A list of byte strings as one string: each is its length, in 8 little-endian bytes, then itself.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast::cache {

static_assert(std::endian::native == std::endian::little);

template <class Integer>
void append_number(std::string& bytes, Integer value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Removes it from the front of `bytes`. Nothing if they are too few.
template <class Integer>
std::optional<Integer> take_number(std::string_view& bytes) {
  if (bytes.size() < sizeof(Integer)) return std::nullopt;
  Integer value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
  bytes.remove_prefix(sizeof(value));
  return value;
}

void append_field(std::string& bytes, std::string_view field);
std::optional<std::string_view> take_field(std::string_view& bytes);

using Fields = std::vector<std::string>;

std::string join_fields(const Fields& fields);

// Nothing if the bytes are not a whole list.
std::optional<Fields> split_fields(std::string_view bytes);

}  // namespace wavecast::cache
