#pragma once

#include <list>
#include <map>
#include <vector>

#include "tools/files/tensor_file.h"

namespace wavecast::files {

// A file, and the other shards that a .safetensors.index.json beside it lists with it.
class Checkpoint {
 public:
  // It points into `file`, which was read from `path`.
  Checkpoint(const std::filesystem::path& path, const TensorFile& file);

  [[nodiscard]] bool is_sharded() const { return !others_.empty(); }
  [[nodiscard]] std::vector<std::string_view> names() const;
  // Null if there is none of that name.
  [[nodiscard]] const StoredTensor* find(std::string_view name) const;

 private:
  void add(const TensorFile& file);

  std::list<TensorFile> others_;
  std::map<std::string_view, const StoredTensor*> tensors_;
};

}  // namespace wavecast::files
