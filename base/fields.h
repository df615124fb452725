// Length-prefixed serialisation. A field is a byte string after its length, in 8 little-endian
// bytes. Cache entries, bundles and workers' messages are all made of fields.
#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast {

static_assert(std::endian::native == std::endian::little);

template <class Integer>
void append_number(std::string& bytes, Integer value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Removes a number from the front of `bytes`. Nothing if `bytes` is too short.
template <class Integer>
std::optional<Integer> take_number(std::string_view& bytes) {
  if (bytes.size() < sizeof(Integer)) return std::nullopt;
  Integer value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
  bytes.remove_prefix(sizeof(value));
  return value;
}

void append_field(std::string& bytes, std::string_view field);
// Removes a field from the front of `bytes`. Nothing if the field is cut short.
std::optional<std::string_view> take_field(std::string_view& bytes);

using Fields = std::vector<std::string>;

std::string join_fields(const Fields& fields);

// Nothing if the last field is cut short.
std::optional<Fields> split_fields(std::string_view bytes);

}  // namespace wavecast
