#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavecast::jit {

enum class Family : uint8_t { cpu, amd, nvidia };

// A setting such as xnack. Code built for `any` runs with it on or off.
enum class Feature : uint8_t { any, off, on };

// The facts about a processor that the host needs.
struct Chip {
  std::string_view name;
  Family family;
  std::string_view header;  // in wavecast/target/
  int warp_size = 0;
  int other_warp_size = 0;  // one that it can run on request
  int registers = 0;        // per lane of one SIMD, at the default warp size
  int register_granule = 0;
  int max_waves = 0;  // per SIMD
  bool has_xnack_and_sramecc = false;
  bool fnuz = false;   // the flavour of its fp8 instructions
  int fp6_lanes = 16;  // how many elements its fp6 instructions take at once
};

struct Target {
  const Chip* chip = nullptr;
  std::string processor;  // "gfx942", "sm_90" or "x86-64-v3"
  Feature sramecc = Feature::any;
  Feature xnack = Feature::any;
  int warp_size = 0;  // on the CPU, 0 is the vector form and any other the GPU form

  // Takes "gfx942:xnack-", "sm_90", "cpu" or "cpu:x86-64-v2". A warp size of 0 is the default.
  static Target parse(std::string_view name, int warp_size = 0);

  // Takes what a driver reports, and ignores features that do not affect our code.
  static Target of_device(std::string_view name, int warp_size = 0);

  [[nodiscard]] Family family() const { return chip->family; }
  [[nodiscard]] bool is_gpu_form() const { return warp_size != 0; }
  [[nodiscard]] std::string_view header() const;

  // What `parse` takes. It leaves out the warp size.
  [[nodiscard]] std::string id() const;
  // The id, with the warp size unless that is the default.
  [[nodiscard]] std::string description() const;

  // Targets whose code serves this device as well as its own: itself, then with fewer features.
  [[nodiscard]] std::vector<Target> equivalents() const;
  // Earlier processors whose code runs here too, if more slowly. The closest is first.
  [[nodiscard]] std::vector<Target> ancestors() const;

  bool operator==(const Target&) const = default;
};

// The best ISA level that this CPU runs.
std::string_view host_isa();

std::vector<std::string> amd_processors();

}  // namespace wavecast::jit
