#pragma once

#include <list>
#include <map>
#include <vector>

#include "tools/checkpoint/tensor_file.h"

namespace wavecast::checkpoint {

// All the tensors of a model: those of one file and, if a .safetensors.index.json in the same
// folder lists that file, those of the other shards.
class Checkpoint {
 public:
  // `file` was read from `path`, and has to outlive the Checkpoint.
  Checkpoint(const std::filesystem::path& path, const TensorFile& file);

  [[nodiscard]] bool is_sharded() const { return !other_shards_.empty(); }
  [[nodiscard]] std::vector<std::string_view> names() const;
  // Null if there is none of that name.
  [[nodiscard]] const StoredTensor* find(std::string_view name) const;

 private:
  void add(const TensorFile& file);

  std::list<TensorFile> other_shards_;
  std::map<std::string_view, const StoredTensor*> tensors_;
};

}  // namespace wavecast::checkpoint
