// A call, cut into items for thread groups.
#pragma once

#include "runtime/device.h"
#include "runtime/ops/rows/call.h"

namespace wavecast::runtime::rows {

// A schedule depends on a tensor's address only through its remainder by this.
constexpr uintptr_t kWidestAlignment = pack_alignment(1 << 10);

struct Schedule {
  // The kernel's arguments, but for the scalars and the phase.
  alignas(codegen::kArgumentAlignment)
      std::array<std::byte, codegen::ArgumentLayout::most_bytes(kMostOperands, kMostScalars,
                                                                kMostRowAxes)> bytes{};
  size_t variant = 0;
  codegen::Addressing addressing{};
  uint64_t rows = 0;  // with those that only pad the scales
  bool uses_workspace = false;
  Launch launch{};  // but for its arguments and stream

  codegen::Arguments arguments(const Signature& ports) { return {ports.layout, bytes.data()}; }
  // Sets the launch's items from the geometry.
  void count_items(const Signature& ports);
};

// Gives each item that many columns of its row.
void cut(const codegen::Arguments& arguments, uint64_t part_width);

// What a launch can use. It needs none.
size_t workspace_for(const Plan& plan, const Shapes& shapes, const jit::Target& target);

// `workspace` may be empty.
Schedule schedule(const Call& call, std::span<std::byte> workspace, const jit::Target& target);

}  // namespace wavecast::runtime::rows
