// A list of byte strings as one string: each is its length, in 8 little-endian bytes, then itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast::cache {

using Fields = std::vector<std::string>;

std::string join_fields(const Fields& fields);

// Nothing if the bytes are not a whole list.
std::optional<Fields> split_fields(std::string_view bytes);

}  // namespace wavecast::cache
