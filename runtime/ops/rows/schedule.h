// A call, cut into items for teams.
#pragma once

#include "runtime/ops/rows/call.h"

namespace wavecast::runtime::rows {

// A schedule depends on a tensor's address only through its remainder by this.
constexpr uintptr_t kWidestAlignment = pack_alignment(1 << 10);

struct Schedule {
  rowwise::Args args{};  // but for the scalars and the phase
  rowwise::Form form{};
  uint64_t rows = 0;  // with those that only pad the scales

  // An empty tensor's own scale takes an item too.
  [[nodiscard]] uint64_t items() const { return std::max<uint64_t>(rows * args.parts.value, 1); }
};

// Gives each item that many columns of its row.
void cut(rowwise::Args& args, uint64_t part_width);

size_t workspace_for(const Plan& plan, const Shapes& shapes, const jit::Target& target);

// `workspace` may be empty.
Schedule schedule(const Call& call, std::span<std::byte> workspace, const jit::Target& target);

}  // namespace wavecast::runtime::rows
