// The familiar names that a kernel gets only if it uses one, so that other kernels compile no
// slower.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "jit/target.h"

namespace wavecast::jit {

// The lines that bring in the headers of kernels_src/wavecast/familiar/on_demand whose names occur
// in `texts`. They go before the device library's headers, which their macros may rename parts of.
// Only printf and its like are given to a kernel that does not include a familiar header.
std::string on_demand_includes(std::span<const std::string_view> texts, bool is_familiar,
                               Family family);

}  // namespace wavecast::jit
