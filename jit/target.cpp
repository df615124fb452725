#include "jit/target.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace wavecast::jit {
namespace {

constexpr Chip cpu(std::string_view name, std::string_view header) {
  return {.name = name, .family = Family::cpu, .header = header};
}

constexpr Chip cdna(std::string_view name, std::string_view header) {
  const bool first_generation = name == "gfx908";
  return {.name = name,
          .family = Family::amd,
          .header = header,
          .warp_size = 64,
          .registers = first_generation ? 256 : 512,
          .register_granule = first_generation ? 4 : 8,
          .max_waves = first_generation ? 10 : 8,
          .has_xnack_and_sramecc = true,
          .fnuz = name == "gfx942",
          .fp6_lanes = name == "gfx950" ? 32 : 16};
}

constexpr Chip wave32(std::string_view name, std::string_view header, int registers) {
  return {.name = name,
          .family = Family::amd,
          .header = header,
          .warp_size = 32,
          .other_warp_size = name == "gfx1250" ? 0 : 64,
          .registers = registers,
          .register_granule = registers / 64,
          .max_waves = 16};
}

constexpr Chip nvidia(std::string_view header, int max_waves) {
  return {.name = "sm",
          .family = Family::nvidia,
          .header = header,
          .warp_size = 32,
          .registers = 512,
          .register_granule = 8,
          .max_waves = max_waves};
}

// The x86-64 levels come first and in rising order, which Target::ancestors relies on.
constexpr std::array kChips = {
    cpu("x86-64", "cpu.h"),
    cpu("x86-64-v2", "cpu.h"),
    cpu("x86-64-v3", "x86_f16c.h"),
    cpu("x86-64-v4", "x86_f16c.h"),
    cpu("aarch64", "cpu.h"),
    cdna("gfx908", "gfx.h"),
    cdna("gfx90a", "gfx.h"),
    cdna("gfx942", "gfx942.h"),
    cdna("gfx950", "gfx950.h"),
    wave32("gfx1030", "gfx.h", 1024),
    wave32("gfx1031", "gfx.h", 1024),
    wave32("gfx1032", "gfx.h", 1024),
    wave32("gfx1033", "gfx.h", 1024),
    wave32("gfx1034", "gfx.h", 1024),
    wave32("gfx1035", "gfx.h", 1024),
    wave32("gfx1036", "gfx.h", 1024),
    wave32("gfx1100", "gfx.h", 1536),
    wave32("gfx1101", "gfx.h", 1536),
    wave32("gfx1102", "gfx.h", 1024),
    wave32("gfx1103", "gfx.h", 1024),
    wave32("gfx1150", "gfx.h", 1024),
    wave32("gfx1151", "gfx.h", 1536),
    wave32("gfx1152", "gfx.h", 1024),
    wave32("gfx1153", "gfx.h", 1024),
    wave32("gfx1200", "gfx_ocp.h", 1536),
    wave32("gfx1201", "gfx_ocp.h", 1536),
    wave32("gfx1250", "gfx1250.h", 1024),
};

// 90 for "sm_90" and "sm_90a"; 0 for any other kind of name.
int compute_capability(std::string_view name) {
  if (!name.starts_with("sm_") || name.starts_with("sm_0")) return 0;
  if (name.ends_with('a') || name.ends_with('f')) name.remove_suffix(1);
  return parse_integer<uint8_t>(name.substr(3)).value_or(0);
}

const Chip* nvidia_chip(int capability) {
  static constexpr Chip kSm80 = nvidia("sm80.h", 16);
  static constexpr Chip kSm86 = nvidia("sm80.h", 12);
  static constexpr Chip kSm89 = nvidia("sm89.h", 12);
  static constexpr Chip kSm90 = nvidia("sm89.h", 16);
  if (capability < 89) return capability == 80 ? &kSm80 : &kSm86;
  return capability >= 90 && capability < 110 ? &kSm90 : &kSm89;
}

std::vector<std::string> chip_names(Family family) {
  std::vector<std::string> names;
  for (const Chip& chip : kChips) {
    if (chip.family == family) names.emplace_back(chip.name);
  }
  return names;
}

const Chip* find_chip(Family family, std::string_view name) {
  const auto* found = std::ranges::find(kChips, name, &Chip::name);
  return found != kChips.end() && found->family == family ? found : nullptr;
}

void set_feature(Target& target, std::string_view word) {
  const std::string_view name = word.substr(0, word.size() - 1);
  if ((name != "xnack" && name != "sramecc") || (word.back() != '+' && word.back() != '-')) {
    reject("unknown target feature '{}': choose xnack+, xnack-, sramecc+ or sramecc-", word);
  }
  if (!target.chip->has_xnack_and_sramecc) {
    reject("target {} has no {} setting: leave out ':{}'", target.processor, name, word);
  }
  Feature& feature = name == "xnack" ? target.xnack : target.sramecc;
  if (feature != Feature::any) reject("target {} sets {} twice", target.processor, name);
  feature = word.back() == '+' ? Feature::on : Feature::off;
}

int choose_warp_size(const Target& target, int asked) {
  if (asked == 0) return target.chip->warp_size;
  if (asked != 32 && asked != 64) reject("the warp size is 32 or 64, not {}", asked);
  if (target.family() != Family::cpu && asked != target.chip->warp_size &&
      asked != target.chip->other_warp_size) {
    reject("{} runs warps of {} lanes only, not {}", target.processor, target.chip->warp_size,
           asked);
  }
  return asked;
}

}  // namespace

Target Target::parse(std::string_view name, int warp_size) {
  std::vector<std::string> words = split(lowercase(trim(name)), ":");
  if (words.empty()) words.emplace_back();
  Target target{.processor = words[0]};
  if (words[0] == "cpu") {
    target.processor = words.size() > 1 ? words[1] : std::string(host_isa());
    target.chip = find_chip(Family::cpu, target.processor);
    if (target.chip == nullptr || words.size() > 2) {
      reject("unknown CPU level in '{}': choose {}", name, list_choices(chip_names(Family::cpu)));
    }
  } else {
    const int capability = compute_capability(words[0]);
    target.chip = capability >= 80 ? nvidia_chip(capability) : find_chip(Family::amd, words[0]);
    if (target.chip == nullptr) {
      reject("unknown target '{}': choose cpu, sm_80 or later, {}", name,
             list_choices(amd_processors()));
    }
    for (size_t i = 1; i < words.size(); ++i) set_feature(target, words[i]);
  }
  target.warp_size = choose_warp_size(target, warp_size);
  return target;
}

Target Target::of_device(std::string_view name, int warp_size) {
  Target target = parse(name.substr(0, name.find(':')), warp_size);
  if (!target.chip->has_xnack_and_sramecc) return target;
  for (const std::string& word : split(name, ":")) {
    if (word.starts_with("xnack") || word.starts_with("sramecc")) set_feature(target, word);
  }
  return target;
}

std::string_view Target::header() const {
  return family() == Family::cpu && is_gpu_form() ? "cpu_lanes.h" : chip->header;
}

std::string Target::id() const {
  std::string text = family() == Family::cpu ? "cpu:" + processor : processor;
  if (sramecc != Feature::any) text += sramecc == Feature::on ? ":sramecc+" : ":sramecc-";
  if (xnack != Feature::any) text += xnack == Feature::on ? ":xnack+" : ":xnack-";
  return text;
}

std::string Target::description() const {
  return warp_size == chip->warp_size ? id() : fmt::format("{} (warp {})", id(), warp_size);
}

std::vector<Target> Target::equivalents() const {
  std::vector<Target> targets;
  for (const Feature sramecc_setting : {sramecc, Feature::any}) {
    for (const Feature xnack_setting : {xnack, Feature::any}) {
      Target target = *this;
      target.sramecc = sramecc_setting;
      target.xnack = xnack_setting;
      if (std::ranges::find(targets, target) == targets.end()) targets.push_back(target);
    }
  }
  return targets;
}

std::vector<Target> Target::ancestors() const {
  std::vector<Target> targets;
  if (processor.starts_with("x86-64")) {
    for (const Chip* level = chip; level != kChips.data();) {
      targets.push_back(parse(fmt::format("cpu:{}", (--level)->name), warp_size));
    }
  } else if (family() == Family::nvidia) {
    // A cubin runs on later minor versions of its major version.
    const int capability = compute_capability(processor);
    if (capability == 89) targets.push_back(parse("sm_86"));
    if (capability % 10 != 0) targets.push_back(parse(fmt::format("sm_{}", capability / 10 * 10)));
  }
  return targets;
}

std::string_view host_isa() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return "x86-64";
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
      !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("f16c")) {
    return "x86-64-v2";
  }
  const bool v4 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return v4 ? "x86-64-v4" : "x86-64-v3";
#elif defined(__aarch64__)
  return "aarch64";
#else
#error "wavecast runs on x86-64 and AArch64 hosts"
#endif
}

std::vector<std::string> amd_processors() { return chip_names(Family::amd); }

}  // namespace wavecast::jit
