#include "base/fields.h"

#include <cstdint>

namespace wavecast {

void append_field(std::string& bytes, std::string_view field) {
  append_number<uint64_t>(bytes, field.size());
  bytes.append(field);
}

std::optional<std::string_view> take_field(std::string_view& bytes) {
  const std::optional<uint64_t> size = take_number<uint64_t>(bytes);
  if (!size || bytes.size() < *size) return std::nullopt;
  const std::string_view field = bytes.substr(0, *size);
  bytes.remove_prefix(*size);
  return field;
}

std::string join_fields(const Fields& fields) {
  std::string bytes;
  for (const std::string& field : fields) append_field(bytes, field);
  return bytes;
}

std::optional<Fields> split_fields(std::string_view bytes) {
  Fields fields;
  while (!bytes.empty()) {
    const std::optional<std::string_view> field = take_field(bytes);
    if (!field) return std::nullopt;
    fields.emplace_back(*field);
  }
  return fields;
}

}  // namespace wavecast
