#include "jit/user/on_demand.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/fork.h"
#include "base/text.h"
#include "jit/program.h"

namespace wavecast::jit {
namespace {

// What becomes of a name that the compiler's built-in header also defines.
enum class Clash : uint8_t {
  none,           // the names are macros, which are redefined
  rename,         // a macro renames each use to wavecast's definition
  rename_on_amd,  // NVRTC's own definition gives the same result, so it is kept
  only_nvrtc,     // the same, and NVRTC has every name, so the header is not included
};

struct OnDemandHeader {
  std::string_view name;
  Clash clash;
  bool needs_familiar = true;
};

constexpr auto kOnDemandHeaders = std::to_array<OnDemandHeader>({
    {"c_library.h", Clash::rename_on_amd, false},
    {"c_math.h", Clash::rename},
    {"constants.h", Clash::none},
    {"memory.h", Clash::rename_on_amd},
    {"raw_halves.h", Clash::rename_on_amd},
    {"scalars.h", Clash::only_nvrtc},
    {"votes.h", Clash::rename},
});

std::string path_of(const OnDemandHeader& header) {
  return fmt::format("wavecast/familiar/on_demand/{}", header.name);
}

// Each header lists its names in comments that start with "Names:".
struct NameIndex {
  std::map<std::string, const OnDemandHeader*, std::less<>> headers;

  NameIndex() {
    constexpr std::string_view kMarker = "// Names:";
    for (const OnDemandHeader& header : kOnDemandHeaders) {
      const auto embedded = std::ranges::find(embedded_headers(), path_of(header), &Header::name);
      for (const std::string& line : split(embedded->text, "\n")) {
        if (!line.starts_with(kMarker)) continue;
        for (const std::string& name : split(line.substr(kMarker.size()), " ")) {
          headers[name] = &header;
        }
      }
    }
  }
};

// The length of the comment that `text` starts with, or 0.
size_t comment_length(std::string_view text) {
  if (!text.starts_with("//") && !text.starts_with("/*")) return 0;
  return std::min(text.find(text[1] == '/' ? "\n" : "*/", 2), text.size());
}

// Calls `use` with each identifier outside comments and one-line strings, and the text before it.
template <class Use>
void for_each_identifier(std::string_view text, Use use) {
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const size_t length = identifier_length(rest);
    if (length > 0) use(rest.substr(0, length), text.substr(0, at));
    const size_t close =
        rest[0] == '"' && !text.substr(0, at).ends_with('\'') ? rest.find_first_of("\"\n", 1) : 0;
    at += std::max({length, comment_length(rest), std::min(close, rest.size()) + 1});
  }
}

}  // namespace

std::string on_demand_includes(std::span<const std::string_view> texts, bool is_familiar,
                               Family family) {
  const auto& index = never_destroyed<NameIndex>().headers;
  std::set<const OnDemandHeader*> used;
  std::set<std::string_view> renamed;
  const auto note = [&](std::string_view name, std::string_view before) {
    auto found = index.find(name);
    if (found == index.end() && before.ends_with("std::")) {
      found = index.find(fmt::format("std::{}", name));
    }
    if (found == index.end() || before.ends_with("wavecast::")) return;
    const OnDemandHeader& header = *found->second;
    if (header.needs_familiar && !is_familiar) return;
    if (family == Family::nvidia && header.clash == Clash::only_nvrtc) return;
    used.insert(&header);
    if (header.clash == Clash::rename || (header.clash != Clash::none && family == Family::amd)) {
      renamed.insert(name);
    }
  };
  for (const std::string_view text : texts) for_each_identifier(text, note);
  if (used.empty()) return "";

  std::string lines = fmt::format("#ifndef {}\n", kWithoutOnDemandNames);
  lines += "#if defined(__CUDACC_RTC__) || defined(__global__)\n";
  for (const std::string_view name : renamed) {
    lines += fmt::format("#undef {0}\n#define {0} wavecast_{0}\n", name);
  }
  lines += "#endif\n";
  for (const OnDemandHeader* header : used) {
    lines += fmt::format("#include \"{}\"\n", path_of(*header));
  }
  return lines + "#endif\n";
}

}  // namespace wavecast::jit
