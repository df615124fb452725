// What a row op's declarations come to under one spec.
#pragma once

#include "runtime/ops/rows/quantization.h"

namespace wavecast::runtime::rows {

// Of a kernel. The second half of an x in halves counts as one.
constexpr size_t kMostOperands = 12;
constexpr size_t kMostScalars = 4;
// Axes that can be merged count as one.
constexpr int kMostRowAxes = 4;

struct Plan {
  Rows rows;  // with a token's amax among the reductions
  std::optional<Quantization> quantization;
  int x_bits = 0;
  bool has_valid_rows = false;
  // In the order of Interface::operands and Interface::scalars.
  std::vector<ShapeRule> shapes;
  std::vector<ScalarRule> scalars;
};

// Its `details` are a Plan.
Signature signature(const Spec& spec);

inline const Plan& plan_of(const Signature& signature) {
  return std::any_cast<const Plan&>(signature.details);
}

Rows rows_of(const Spec& spec);

// Drops from_packed= and to_packed= where no tensor could be packed.
void drop_idle_packing(Spec& spec);

}  // namespace wavecast::runtime::rows
