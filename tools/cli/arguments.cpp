#include "tools/cli/arguments.h"

#include "base/error.h"
#include "base/text.h"

namespace wavecast::cli {

std::pair<size_t, size_t> parse_shard(std::string_view text) {
  if (text.empty()) return {0, 1};
  const size_t slash = std::min(text.find('/'), text.size() - 1);
  const auto index = parse_integer<size_t>(trim(text.substr(0, slash)));
  const size_t count = parse_integer<size_t>(trim(text.substr(slash + 1))).value_or(0);
  if (text[slash] != '/' || !index || count == 0 || *index > count) {
    reject("--shard is '{}': give I/N, where I runs from 0 to N - 1, or from 1 to N", text);
  }
  return {*index, count};
}

}  // namespace wavecast::cli
