#include "jit/user/on_demand.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/fork.h"
#include "base/text.h"
#include "jit/program.h"
#include "jit/user/name_scanner.h"

namespace wavecast::jit {
namespace {

// Where a compiler's built-in header has the same names, whose definitions are used. A macro
// renames each use of a name to wavecast's. HIP's own never serve, since they need ROCm's device
// libraries.
enum class Winner : uint8_t {
  macros,        // wavecast's, with no renaming, since they are macros
  wavecast,      // wavecast's, since the vendors' differ or are missing
  nvrtc_mostly,  // NVRTC's, which give the same results; the header adds any that it lacks
  nvrtc_wholly,  // NVRTC's, which has them all, so the header is left out
};

struct OnDemandHeader {
  std::string_view name;
  Winner winner;
  bool needs_familiar = true;
  bool is_overloaded = false;  // kernels add overloads for other types, such as half sqrt(half)
};

constexpr auto kOnDemandHeaders = std::to_array<OnDemandHeader>({
    {.name = "c_library.h", .winner = Winner::nvrtc_mostly, .needs_familiar = false},
    {.name = "c_math.h", .winner = Winner::wavecast, .is_overloaded = true},
    {.name = "dot_products.h", .winner = Winner::wavecast},
    {.name = "macros.h", .winner = Winner::macros},
    {.name = "memory.h", .winner = Winner::nvrtc_mostly},
    {.name = "raw_halves.h", .winner = Winner::nvrtc_mostly},
    {.name = "scalars.h", .winner = Winner::nvrtc_wholly},
    {.name = "votes.h", .winner = Winner::wavecast},
});

std::string path_of(const OnDemandHeader& header) {
  return fmt::format("wavecast/familiar/on_demand/{}", header.name);
}

// Each header lists its names in comments that start with "Names:".
class NameIndex {
 public:
  NameIndex() {
    constexpr std::string_view kMarker = "// Names:";
    for (const OnDemandHeader& header : kOnDemandHeaders) {
      const auto embedded = std::ranges::find(embedded_headers(), path_of(header), &Header::name);
      for (const std::string& line : split(embedded->text, "\n")) {
        if (!line.starts_with(kMarker)) continue;
        for (const std::string& name : split(line.substr(kMarker.size()), " ")) {
          headers_[name] = &header;
        }
      }
    }
  }

  [[nodiscard]] const OnDemandHeader* find(const Mention& mention) const {
    auto found = headers_.find(mention.name);
    if (found == headers_.end() && mention.scope == "std") {
      found = headers_.find(fmt::format("std::{}", mention.name));
    }
    return found == headers_.end() || mention.scope == "wavecast" ? nullptr : found->second;
  }

 private:
  std::map<std::string, const OnDemandHeader*, std::less<>> headers_;
};

// How a kernel's source treats one of the headers' names.
struct NameUse {
  const OnDemandHeader* header = nullptr;
  bool is_own = false;     // the kernel defines it
  bool is_in_std = false;  // the kernel asks for std's, which is not its own
};

bool makes_it_own(const Mention& mention, const OnDemandHeader& header) {
  if (mention.role != Mention::Role::function) return mention.role == Mention::Role::definition;
  return !header.is_overloaded || mention.result_type == "float" ||
         mention.result_type == "double" || (mention.name == "abs" && mention.result_type == "int");
}

std::map<std::string_view, NameUse> names_used(std::span<const std::string_view> texts) {
  const auto& index = never_destroyed<NameIndex>();
  std::map<std::string_view, NameUse> names;
  for (const std::string_view text : texts) {
    scan_names(text, [&](const Mention& mention) {
      const OnDemandHeader* const header = index.find(mention);
      if (header == nullptr) return;
      NameUse& use = names[mention.name];
      use.header = header;
      use.is_own |= makes_it_own(mention, *header);
      use.is_in_std |= mention.scope == "std";
    });
  }
  return names;
}

}  // namespace

std::string on_demand_includes(std::span<const std::string_view> texts, bool is_familiar,
                               Family family) {
  std::set<const OnDemandHeader*> headers;
  std::string renames;
  std::string withdrawals;
  for (const auto& [name, use] : names_used(texts)) {
    const Winner winner = use.header->winner;
    if (use.is_own && !use.is_in_std) {
      withdrawals += fmt::format("#undef {}\n", name);
    } else if ((is_familiar || !use.header->needs_familiar) &&
               (family != Family::nvidia || winner != Winner::nvrtc_wholly)) {
      headers.insert(use.header);
      if (winner == Winner::wavecast || (winner != Winner::macros && family == Family::amd)) {
        renames += fmt::format("#undef {0}\n#define {0} wavecast_{0}\n", name);
      }
    }
  }
  if (headers.empty()) return "";
  std::string includes;
  for (const OnDemandHeader* header : headers) {
    includes += fmt::format("#include \"{}\"\n", path_of(*header));
  }
  return fmt::format(
      "#ifndef {}\n#if defined(__CUDACC_RTC__) || defined(__global__)\n{}#endif\n{}{}#endif\n",
      kWithoutOnDemandNames, renames, includes, withdrawals);
}

}  // namespace wavecast::jit
