// The kinds of check that `verify cast` makes.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/verify/check.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {

Conversion conversion_of(const runtime::Spec& spec);

// Counts one result, and describes it if it is the first wrong one.
void compare(Tally& tally, const Conversion& conversion, uint64_t input, uint64_t expected,
             uint64_t actual);

// All codes of a format of 16 bits or fewer. Of a wider one: rounding boundaries and random codes.
std::vector<uint64_t> sample_codes(Dtype from, Dtype to);

Tally check_values(runtime::Kernel& kernel);
Tally check_layouts(runtime::Kernel& kernel);
Tally check_graph(runtime::Kernel& kernel);
Tally check_every_input(runtime::Kernel& kernel);

}  // namespace wavecast::verify
