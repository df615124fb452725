#include "cache/fields.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace wavecast::cache {

static_assert(std::endian::native == std::endian::little);

std::string join_fields(const Fields& fields) {
  std::string bytes;
  for (const std::string& field : fields) {
    const uint64_t size = field.size();
    bytes.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(field);
  }
  return bytes;
}

std::optional<Fields> split_fields(std::string_view bytes) {
  Fields fields;
  while (!bytes.empty()) {
    uint64_t size = 0;
    if (bytes.size() < sizeof(size)) return std::nullopt;
    std::memcpy(&size, bytes.data(), sizeof(size));
    bytes.remove_prefix(sizeof(size));
    if (bytes.size() < size) return std::nullopt;
    fields.emplace_back(bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  return fields;
}

}  // namespace wavecast::cache
