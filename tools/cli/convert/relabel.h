// A weight that is in the target's format already keeps its codes and scales, and so loses nothing.
#pragma once

#include "tools/cli/convert/plan.h"

namespace wavecast::cli::convert {

// Points the outputs of layers that engines fuse at the source's own bytes, if that works for all
// of them.
void relabel_if_possible(const Encoding& encoding, std::span<Step* const> fused);

}  // namespace wavecast::cli::convert
