// The tensors that the converted model has, each as a view of the source's.
#pragma once

#include "tools/cli/convert/source.h"

namespace wavecast::cli::convert {

// Rows of one of a source tensor's matrices, or of its transpose.
struct Matrix {
  const SourceTensor* source;
  int64_t index = 0;
  bool is_transposed = false;
  int64_t first_row = 0;
  int64_t row_step = 1;
  int64_t rows = 0;
  int64_t columns = 0;

  [[nodiscard]] bool is_contiguous() const { return !is_transposed && row_step == 1; }
};

struct Weight {
  std::string name;
  std::vector<int64_t> shape;
  std::vector<Matrix> matrices;  // all of one shape, and of one source tensor
  const SourceTensor* source;
  bool is_part = false;  // of a tensor that holds all of a layer's experts

  [[nodiscard]] uint64_t source_bytes() const;
};

Weight whole_weight(const SourceTensor& tensor);

// Some models store all of a layer's experts as "experts.gate_up_proj" and "experts.down_proj", but
// compressed-tensors wants three linear layers for each expert.
class ExpertSplitter {
 public:
  explicit ExpertSplitter(const SourceModel& model);

  // The experts' own weights or biases, or nothing if the tensor is not of that kind.
  [[nodiscard]] std::vector<Weight> split(const SourceTensor& tensor) const;

 private:
  std::map<std::string, const SourceTensor*> tensors_;
  bool interleaves_gates_;
};

}  // namespace wavecast::cli::convert
