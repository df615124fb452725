#include "tools/cli/target_list.h"

#include <algorithm>
#include <map>
#include <regex>

#include "base/error.h"
#include "base/text.h"

namespace wavecast::cli {
namespace {

// The compute capabilities of a name that PyTorch gives to some GPUs. Any other word is itself.
std::vector<std::string> capabilities_named(const std::string& word) {
  static const std::map<std::string, std::string_view> kNames{
      {"kepler", "3.5"},
      {"kepler+tesla", "3.7"},
      {"maxwell", "5.0 5.2"},
      {"maxwell+tegra", "5.3"},
      {"pascal", "6.0 6.1"},
      {"volta", "7.0"},
      {"volta+tegra", "7.2"},
      {"turing", "7.5"},
      {"ampere", "8.0 8.6"},
      {"ampere+tegra", "8.7"},
      {"ada", "8.9"},
      {"hopper", "9.0"},
      {"blackwell", "10.0 10.3 12.0 12.1"},
      {"blackwell+tegra", "11.0"},
      {"rubin", "10.7"},
      {"common", "8.0 8.6 8.9 9.0 10.0 12.0"},
      {"all", "7.5 8.0 8.6 8.7 8.9 9.0 10.0 10.3 11.0 12.0 12.1"}};
  const auto found = kNames.find(word);
  return found != kNames.end() ? split(found->second, " ") : std::vector{word};
}

// "9.0a+ptx" is sm_90: a device looks for its kernels under its plain compute capability.
std::string target_named(const std::string& word) {
  static const std::regex kCapability(R"((\d{1,2})\.(\d)[af]?(\(\d{1,2}\.\d\))?)");
  if (word == "native" || word == "auto") return "";
  std::smatch parts;
  return std::regex_match(word, parts, kCapability) ? parts.format("sm_$1$2") : word;
}

// gfx940 and gfx941 were early forms of gfx942, which LLVM has dropped.
bool is_too_old(const std::string& target) {
  static const std::regex kOld(R"(sm_([1-6]\d|7[02])|gfx([678]\d\d|94[01]))");
  return std::regex_match(target.substr(0, target.find(':')), kOld);
}

}  // namespace

TargetList parse_target_lists(const std::vector<std::string>& lists) {
  TargetList targets;
  const auto add = [&](const std::string& word) {
    const std::string name = target_named(word);
    std::vector<std::string>& into = is_too_old(name) ? targets.too_old : targets.names;
    if (std::ranges::find(into, name) == into.end()) into.push_back(name);
  };
  for (const std::string& list : lists) {
    for (std::string word : split(lowercase(list), ",; \t\r\n")) {
      if (word.ends_with("+ptx") && word != "+ptx") word.erase(word.rfind('+'));
      std::ranges::for_each(capabilities_named(word), add);
    }
  }
  if (targets.names.empty() && !targets.too_old.empty()) {
    reject(
        "every target is too old ({}): wavecast starts at sm_75 and gfx900, and has gfx942 but not "
        "its early forms",
        fmt::join(targets.too_old, ", "));
  }
  return targets;
}

}  // namespace wavecast::cli
