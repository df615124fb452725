// The kinds of check that `verify cast` makes.
#pragma once

#include <cstdint>
#include <vector>

#include "tools/verify/check.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {

Conversion conversion_of(const runtime::Spec& spec);

// Counts one result, and describes it if it is the first wrong one.
void compare_cast(Tally& tally, const Conversion& conversion, uint64_t input, uint64_t expected,
                  uint64_t actual);

// Inputs for a cast: every code if `from` has 16 bits or fewer, and otherwise random codes and
// those around the rounding boundaries of `to`.
std::vector<uint64_t> sample_codes(Dtype from, Dtype to);

Tally check_cast_values(const PreparedOp& op);
Tally check_cast_layouts(const PreparedOp& op);
// Each replay of a captured graph must see the input, seed and offset that memory holds by then.
Tally check_cast_in_graph(const PreparedOp& op);
Tally check_cast_of_every_input(const PreparedOp& op);

}  // namespace wavecast::verify
