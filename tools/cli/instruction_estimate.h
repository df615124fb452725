// Whether a kernel can keep up with memory, judged from its code and a chip's peak figures.
#pragma once

#include <string_view>

#include "jit/target.h"

namespace wavecast::cli {

// Static counts, which are what a thread executes only if the kernel has no loop.
struct AmdCounts {
  int vector = 0;          // v_* instructions on the main path
  int issue_slots = 0;     // as `vector`, but on CDNA a transcendental such as v_rcp_f32 counts 4
  int cold_vector = 0;     // v_* instructions in the blocks after the main path's end
  int argument_waits = 0;  // waits for a scalar load, before the first load of a tensor
  int store_waits = 0;     // vmcnt waits whose count makes them wait for a store
};

// `listing` is from Toolchain::assembly.
AmdCounts count_amd_instructions(std::string_view listing, const jit::Target& target);

// The vendor's published peak figures for one GPU that has the target's processor.
struct GpuProduct {
  std::string_view processor;
  std::string_view name;
  int lanes;  // f32 lanes, on the whole GPU
  double gigahertz;
  double gigabytes_per_second;

  // How many per-lane instructions the GPU can issue while its memory moves one byte.
  [[nodiscard]] double instructions_per_byte() const {
    return lanes * gigahertz / gigabytes_per_second;
  }
};

// Null if no product is listed for the target.
const GpuProduct* product_for(const jit::Target& target);

}  // namespace wavecast::cli
