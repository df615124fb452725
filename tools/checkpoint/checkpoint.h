#pragma once

#include <list>
#include <map>
#include <vector>

#include "tools/checkpoint/tensor_file.h"

namespace wavecast::checkpoint {

constexpr std::string_view kIndexName = "model.safetensors.index.json";

// All the tensors of a model, which may lie in several files, its shards.
class Checkpoint {
 public:
  // The tensors of `file` and, if a .safetensors.index.json beside it lists that file, those of the
  // other shards. `file` has to outlive the Checkpoint. A shard that cannot be read is an error
  // only once one of its tensors is asked for.
  explicit Checkpoint(const TensorFile& file);
  // The model in a folder, which has to be whole.
  explicit Checkpoint(const std::filesystem::path& folder);

  [[nodiscard]] const std::vector<const TensorFile*>& shards() const { return shards_; }
  [[nodiscard]] bool is_sharded() const { return shards_.size() > 1 || !unreadable_.empty(); }
  [[nodiscard]] std::vector<std::string_view> names() const;
  // Why an index beside the file could not be read, so that shards may be missing. Empty if none.
  [[nodiscard]] const std::string& index_error() const { return index_error_; }
  // Null if there is none of that name.
  [[nodiscard]] const StoredTensor* find(std::string_view name) const;

 private:
  void add(const TensorFile& file);
  void check_names_are_unique() const;

  std::string index_error_;
  std::list<TensorFile> opened_;
  std::vector<const TensorFile*> shards_;
  std::map<std::string_view, const StoredTensor*> tensors_;
  std::map<std::string, std::string, std::less<>> unreadable_;  // why, by the tensor's name
};

}  // namespace wavecast::checkpoint
