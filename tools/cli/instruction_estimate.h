// Whether a kernel can keep up with memory, judged from its code and a chip's peak figures.
#pragma once

#include <string_view>

#include "jit/target.h"

namespace wavecast::cli {

// Static counts, which are what a thread executes only if the kernel has no loop.
struct AmdCounts {
  int vector = 0;          // v_* instructions on the main path
  int issue_slots = 0;     // the same, but on CDNA a transcendental such as v_rcp_f32 takes four
  int cold_vector = 0;     // v_* instructions in the blocks after the main path's end
  int argument_waits = 0;  // waits for a scalar load, before the first load of a tensor
  int store_waits = 0;     // vmcnt waits whose count makes them wait for a store
};

// `listing` is from Toolchain::assembly.
AmdCounts count_amd_instructions(std::string_view listing, const jit::Target& target);

// One GPU with a target's processor, by its vendor's published peak figures.
struct GpuProduct {
  std::string_view processor;
  std::string_view name;
  int lanes;  // of f32, on the whole GPU
  double gigahertz;
  double gigabytes_per_second;

  // What its lanes can issue in the time that its memory takes to move one byte.
  [[nodiscard]] double instructions_per_byte() const {
    return lanes * gigahertz / gigabytes_per_second;
  }
};

// Null for a target that has no budget.
const GpuProduct* product_for(const jit::Target& target);

}  // namespace wavecast::cli
