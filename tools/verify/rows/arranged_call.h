// Runs a Problem on a device, with its tensors laid out in one of many ways among guard bytes.
#pragma once

#include "runtime/kernel.h"
#include "tools/verify/rows/problem.h"

namespace wavecast::verify::rows {

// A tensor that cannot take a layout is contiguous.
enum class Layout : uint8_t {
  contiguous,
  sliced,  // from a wider tensor, as a part of fused QKV is
  offset,  // x[1:]
  odd_rows,
  transposed,
  reversed,
  misaligned,  // by a byte
  mixed,       // each tensor takes one of the others
};
constexpr int kLayoutCount = 8;

struct Arrangement {
  Layout layout = Layout::contiguous;
  bool in_place = false;  // where the formats allow it
  bool workspace = false;
  bool in_graph = false;  // which is captured before the inputs are there
  uint64_t seed = 0;

  [[nodiscard]] std::string text() const;
};

struct Output : Array {
  std::vector<bool> is_unchanged;
};

struct Outcome {
  std::map<std::string, Output> outputs;
  bool guards_held = true;  // no other bit changed, in the inputs either
};

Outcome run(runtime::Kernel& kernel, const Problem& problem, const Arrangement& arrangement = {});

}  // namespace wavecast::verify::rows
