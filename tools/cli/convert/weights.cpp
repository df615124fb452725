#include "tools/cli/convert/weights.h"

#include <fmt/format.h>

#include "tools/cli/convert/layers.h"

namespace wavecast::cli::convert {
namespace {

// One matrix, as a model of plain floats has it or, with `is_flipped`, transposed from that.
Matrix matrix_of(const SourceTensor& tensor, int64_t index, bool is_flipped) {
  const bool is_transposed = tensor.is_transposed() != is_flipped;
  return {.source = &tensor,
          .index = index,
          .is_transposed = is_transposed,
          .rows = is_transposed ? tensor.columns() : tensor.rows(),
          .columns = is_transposed ? tensor.rows() : tensor.columns()};
}

// One expert's biases, as a column.
Matrix biases_of(const SourceTensor& tensor, int64_t expert) {
  return {.source = &tensor,
          .first_row = expert * tensor.columns(),
          .rows = tensor.columns(),
          .columns = 1};
}

}  // namespace

uint64_t Weight::source_bytes() const {
  if (!is_part) return source->stored_bytes();
  return source->stored_bytes() /
         (source->elements.count() / (matrices[0].rows * matrices[0].columns));
}

Weight whole_weight(const SourceTensor& tensor) {
  Weight weight{.name = tensor.name, .shape = tensor.shape(), .source = &tensor};
  if (!tensor.holds_reals() || tensor.elements.count() == 0) return weight;
  if (!tensor.quantized) {
    const int64_t columns = weight.shape.size() == 2 ? tensor.columns() : 1;
    weight.matrices = {{.source = &tensor,
                        .rows = static_cast<int64_t>(tensor.elements.count()) / columns,
                        .columns = columns}};
    return weight;
  }
  for (int64_t i = 0; i < tensor.matrices(); ++i) {
    weight.matrices.push_back(matrix_of(tensor, i, false));
  }
  return weight;
}

ExpertSplitter::ExpertSplitter(const SourceModel& model)
    : interleaves_gates_(model.model_type() == "gpt_oss" ||
                         model.model_type() == "openai_privacy_filter") {
  for (const SourceTensor& tensor : model.tensors) {
    if (tensor.holds_reals() && tensor.elements.count() > 0 && tensor.elements.shape.size() == 3) {
      tensors_[layer_name(tensor.name)] = &tensor;
    }
  }
}

std::vector<Weight> ExpertSplitter::split(const SourceTensor& tensor) const {
  constexpr std::string_view kExperts = "experts.";
  const size_t found = tensor.name.rfind(kExperts);
  if (found == std::string::npos) return {};
  const std::string parent = tensor.name.substr(0, found + kExperts.size());
  const auto gate_up = tensors_.find(parent + "gate_up_proj");
  const auto down = tensors_.find(parent + "down_proj");
  if (gate_up == tensors_.end() || down == tensors_.end()) return {};

  // A linear layer's weight is (outputs, inputs), but some models store (inputs, outputs).
  const std::vector<int64_t> first = gate_up->second->shape();
  const std::vector<int64_t> second = down->second->shape();
  const bool is_flipped = first == std::vector{second[0], second[2], 2 * second[1]};
  if (!is_flipped && first != std::vector{second[0], 2 * second[2], second[1]}) return {};

  const std::string leaf = layer_name(tensor.name).substr(parent.size());
  const bool is_down = leaf.starts_with("down_proj");
  const int64_t outputs = (is_down ? second : first)[is_flipped ? 2 : 1];
  const bool is_bias = leaf.ends_with("bias") && (is_down || leaf.starts_with("gate_up_proj")) &&
                       !tensor.quantized && tensor.holds_reals() &&
                       tensor.shape() == std::vector{first[0], outputs};
  if (!is_bias && &tensor != gate_up->second && &tensor != down->second) return {};

  std::vector<Weight> weights;
  const auto add = [&](int64_t expert, std::string_view layer, const Matrix& matrix) {
    weights.push_back(
        {.name = fmt::format("{}{}.{}.{}", parent, expert, layer, is_bias ? "bias" : "weight"),
         .shape = is_bias ? std::vector{matrix.rows} : std::vector{matrix.rows, matrix.columns},
         .matrices = {matrix},
         .source = &tensor,
         .is_part = true});
  };
  for (int64_t expert = 0; expert < first[0]; ++expert) {
    Matrix matrix = is_bias ? biases_of(tensor, expert) : matrix_of(tensor, expert, is_flipped);
    if (is_down) {
      add(expert, "down_proj", matrix);
      continue;
    }
    matrix.rows /= 2;
    matrix.row_step = interleaves_gates_ ? 2 : 1;
    add(expert, "gate_proj", matrix);
    matrix.first_row += interleaves_gates_ ? 1 : matrix.rows;
    add(expert, "up_proj", matrix);
  }
  return weights;
}

}  // namespace wavecast::cli::convert
