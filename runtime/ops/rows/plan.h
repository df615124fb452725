// What a row op's spec comes to: its tensors, and what its launches need to know.
#pragma once

#include <limits>

#include "runtime/ops/rows/quantization.h"

namespace wavecast::runtime::rows {

using rowwise::Slot;
using enum rowwise::Slot;

enum class Results : uint8_t {
  each,       // one for each element of x
  of_halves,  // x is the gates, and then as many other elements
  of_pairs,   // x is those in turn
  one_per_row,
};

// The op's own part.
struct Source {
  std::string_view header;  // in wavecast/ops/
  std::string type;         // see rowwise::run
  std::string constants;    // for its Config
  Results results = Results::each;
  int totals = 0;  // that it takes of a row, one after the other
  int packs = 4;   // that a GPU's thread holds at once
  int axis = -1;   // along which rows run
};

struct Plan {
  // A tensor of the kernel, and its place among the inputs or the outputs.
  struct Tensor {
    Dtype dtype{};
    int bits = 0;  // 0 if it is not there
    std::optional<size_t> input;
    std::optional<size_t> output;
  };

  Source source;
  std::optional<Quantization> quantization;
  bool quantizes = false;
  std::array<Tensor, rowwise::kSlots> tensors;
  Tensor global_scale;
  Tensor valid_rows;
  int totals = 0;  // the source's, and a token's amax
  bool keeps_axis = false;
  float eps = 0;
  float upper_bound = std::numeric_limits<float>::infinity();
};

// Its `details` are a Plan.
Signature signature(const Spec& spec, Source source);

inline const Plan& plan_of(const Signature& signature) {
  return std::any_cast<const Plan&>(signature.details);
}

// Drops from_packed= and to_packed= where no tensor could be packed.
void drop_idle_packing(Spec& spec, Source source);

}  // namespace wavecast::runtime::rows
