// Launches a row op on a Problem, with the tensors in a chosen memory layout and surrounded by
// guard bytes.
#pragma once

#include "tools/verify/prepared_op.h"
#include "tools/verify/rows/problem.h"

namespace wavecast::verify::rows {

// A tensor for which the op does not accept the layout stays contiguous.
enum class TensorLayout : uint8_t {
  contiguous,
  sliced,    // from a wider tensor, as a part of fused QKV is
  offset,    // x[1:]
  odd_rows,  // the row stride is a little over the width
  transposed,
  reversed,
  misaligned,  // by a byte
  mixed,       // each tensor takes one of the layouts above, at random
};
constexpr int kLayoutCount = 8;

struct Arrangement {
  TensorLayout layout = TensorLayout::contiguous;
  bool in_place = false;  // where the formats allow it
  bool workspace = false;
  bool in_graph = false;  // the graph is captured before the inputs are uploaded
  uint64_t seed = 0;      // for TensorLayout::mixed

  [[nodiscard]] std::string text() const;
};

struct OutputTensor : CodeArray {
  std::vector<bool> is_unchanged;  // for each element: whether it is as before the launch
};

struct LaunchOutcome {
  std::map<std::string, OutputTensor> outputs;
  bool are_guards_intact = true;  // no bit outside the outputs changed, nor any in the inputs
};

LaunchOutcome launch_arranged(const PreparedOp& op, const Problem& problem,
                              const Arrangement& arrangement = {});

}  // namespace wavecast::verify::rows
