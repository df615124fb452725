// Counts of bytes, as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavecast {

// Such as "512 B" or "1.5 GiB".
std::string size_text(uint64_t bytes);

// Parses a number with an optional unit: K, M, G or T for powers of 1000, or Ki, Mi, Gi or Ti for
// powers of 1024. A final B, spaces and letter case do not matter.
std::optional<uint64_t> parse_size(std::string_view text);

}  // namespace wavecast
