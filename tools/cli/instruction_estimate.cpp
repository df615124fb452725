#include "tools/cli/instruction_estimate.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/text.h"

namespace wavecast::cli {
namespace {

constexpr std::array kProducts = {
    GpuProduct{"gfx942", "MI300X", 304 * 64, 2.1, 5300},
    GpuProduct{"gfx950", "MI355X", 256 * 64, 2.4, 8000},
    GpuProduct{"gfx1201", "Radeon AI PRO R9700", 64 * 64, 2.92, 640},
    GpuProduct{"sm_90", "H100 SXM", 132 * 128, 1.98, 3350},
};

constexpr int kCdnaTranscendentalSlots = 4;

struct AmdInstruction {
  std::string text;  // the mnemonic and operands, as in "s_waitcnt vmcnt(0)"
  uint64_t address = 0;

  [[nodiscard]] bool is(std::initializer_list<std::string_view> prefixes) const {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
  }
  [[nodiscard]] bool is_load() const { return is({"global_load", "buffer_load", "flat_load"}); }
  [[nodiscard]] bool is_store() const {
    return is({"global_store", "buffer_store", "flat_store", "global_atomic", "buffer_atomic",
               "flat_atomic"});
  }
  [[nodiscard]] bool is_transcendental() const {
    return is({"v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_"});
  }
  [[nodiscard]] bool waits_for_scalar_loads() const {
    return is({"s_wait_kmcnt"}) || (is({"s_wait"}) && text.find("lgkmcnt") != std::string::npos);
  }
  // How many loads and stores a wait on vmcnt leaves in flight.
  [[nodiscard]] std::optional<size_t> vmcnt() const {
    constexpr std::string_view kCounter = "vmcnt(";
    const size_t at = text.find(kCounter);
    if (at == std::string::npos) return std::nullopt;
    return std::stoul(text.substr(at + kCounter.size()));
  }
};

int count_argument_waits(const std::vector<AmdInstruction>& code) {
  int waits = 0;
  bool is_pending = false;
  for (const AmdInstruction& instruction : code) {
    if (instruction.is_load()) break;
    if (instruction.is({"s_load", "s_buffer_load"})) is_pending = true;
    if (instruction.waits_for_scalar_loads() && std::exchange(is_pending, false)) ++waits;
  }
  return waits;
}

// On CDNA one counter covers loads and stores, in order, so a wait for a load is also a wait for
// every earlier store.
int count_store_waits(const std::vector<AmdInstruction>& code) {
  int waits = 0;
  std::vector<const AmdInstruction*> in_flight;  // the oldest first
  for (const AmdInstruction& instruction : code) {
    if (instruction.is_load() || instruction.is_store()) in_flight.push_back(&instruction);
    if (instruction.is({"s_endpgm"})) in_flight.clear();
    if (const auto left = instruction.vmcnt(); left && *left < in_flight.size()) {
      const auto awaited_end = in_flight.end() - static_cast<ptrdiff_t>(*left);
      if (std::ranges::any_of(in_flight.begin(), awaited_end, &AmdInstruction::is_store)) ++waits;
      in_flight.erase(in_flight.begin(), awaited_end);
    }
  }
  return waits;
}

// Older compilers leave a rarely taken block in line, behind a branch that skips it, whereas newer
// ones put it after the main path. Moving such blocks to the end makes the counts comparable. They
// are recognised by the s_setprio that the kernels' keep_branch emits.
void move_rare_blocks_last(std::vector<AmdInstruction>& code) {
  std::vector<AmdInstruction> rare;
  for (size_t branch = 0; branch < code.size(); ++branch) {
    if (!code[branch].is({"s_cbranch"})) continue;
    const std::string& text = code[branch].text;
    const auto words = static_cast<int16_t>(std::stoi(text.substr(text.find(' '))));
    const uint64_t target = code[branch].address + 4 + int64_t{4} * words;
    const auto begin = code.begin() + static_cast<ptrdiff_t>(branch) + 1;
    const auto end = std::find_if(begin, code.end(), [&](const AmdInstruction& each) {
      return each.address >= target || each.is({"s_cbranch", "s_branch", "s_endpgm"});
    });
    if (end == code.end() || end->address != target ||
        std::none_of(begin, end,
                     [](const AmdInstruction& each) { return each.is({"s_setprio"}); })) {
      continue;
    }
    rare.insert(rare.end(), begin, end);
    code.erase(begin, end);
  }
  code.insert(code.end(), rare.begin(), rare.end());
}

}  // namespace

AmdCounts count_amd_instructions(std::string_view listing, const jit::Target& target) {
  std::vector<AmdInstruction> code;
  for (const std::string& line : split(listing, "\n")) {
    code.push_back({std::string(trim(std::string_view(line).substr(line.find(':') + 1))),
                    std::strtoull(line.c_str(), nullptr, 16)});
  }
  move_rare_blocks_last(code);
  // An s_endpgm before the first store is an early exit, not the main path's end.
  const auto main_end =
      std::find_if(std::ranges::find_if(code, &AmdInstruction::is_store), code.end(),
                   [](const AmdInstruction& each) { return each.is({"s_endpgm"}); });
  const auto is_vector = [](const AmdInstruction& each) { return each.is({"v_"}); };
  const int vector = std::count_if(code.begin(), main_end, is_vector);
  const int transcendental =
      std::ranges::count_if(code.begin(), main_end, &AmdInstruction::is_transcendental);
  const bool is_cdna = target.processor.starts_with("gfx9");
  return {.vector = vector,
          .issue_slots = vector + (is_cdna ? (kCdnaTranscendentalSlots - 1) * transcendental : 0),
          .cold_vector = static_cast<int>(std::count_if(main_end, code.end(), is_vector)),
          .argument_waits = count_argument_waits(code),
          .store_waits = is_cdna ? count_store_waits(code) : 0};
}

const GpuProduct* product_for(const jit::Target& target) {
  const std::string_view processor =
      target.processor == "sm_90a" ? "sm_90" : std::string_view(target.processor);
  const auto* found = std::ranges::find(kProducts, processor, &GpuProduct::processor);
  return found == kProducts.end() ? nullptr : found;
}

}  // namespace wavecast::cli
