// The model that `convert` reads: its config, and its tensors with their scales.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/tensor/layout.h"
#include "tools/checkpoint/quantized_tensor.h"

namespace wavecast::cli::convert {

using checkpoint::StoredTensor;

// Which elements of a matrix share a scale. A size of 0 means the whole axis.
struct ScaleBlock {
  int64_t rows = 1;
  int64_t columns = 0;

  bool operator==(const ScaleBlock&) const = default;
};

// How many blocks of `size` cover `length`. As in a ScaleBlock, a size of 0 means all of it.
inline int64_t blocks_along(int64_t length, int64_t size) {
  return size == 0 ? 1 : static_cast<int64_t>(runtime::divide_up(length, size));
}

// A tensor of the model, seen as a stack of matrices in the order in which it is stored.
struct SourceTensor {
  std::string name;
  StoredTensor elements;
  const checkpoint::TensorFile* file;
  std::optional<checkpoint::QuantizedTensor> quantized;
  ScaleBlock block;  // if it is quantised

  [[nodiscard]] int64_t columns() const { return size_from_end(1); }
  [[nodiscard]] int64_t rows() const { return size_from_end(2); }
  [[nodiscard]] int64_t matrices() const;
  [[nodiscard]] bool is_transposed() const { return quantized && quantized->is_transposed; }
  // The shape that the tensor has in a model of plain floats.
  [[nodiscard]] std::vector<int64_t> shape() const;
  // True for floats that need no scale, and for quantised tensors.
  [[nodiscard]] bool holds_reals() const;
  [[nodiscard]] uint64_t stored_bytes() const;
  // Such as "bf16", or "e4m3fn/128x128" for blocks that share a scale.
  [[nodiscard]] std::string format_text() const;

 private:
  [[nodiscard]] int64_t size_from_end(size_t place) const {
    return elements.shape.size() < place ? 1 : elements.shape[elements.shape.size() - place];
  }
};

struct SourceModel {
  // `reads_scales` is false to take every tensor as it is stored.
  SourceModel(const std::filesystem::path& folder, bool reads_scales);

  [[nodiscard]] std::string model_type() const;

  std::filesystem::path folder;
  checkpoint::Checkpoint checkpoint;
  nlohmann::json config;
  std::vector<SourceTensor> tensors;    // shard by shard
  std::vector<std::string> dropped;     // the scales that were calibrated for the source's format
  Dtype commonest_float = Dtype::bf16;  // among the tensors that are not quantised
  Dtype float_format = Dtype::bf16;     // in which engines load the model
};

}  // namespace wavecast::cli::convert
