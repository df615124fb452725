#include "tools/checkpoint/checkpoint.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"

namespace wavecast::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxIndexSize = 256 << 20;

std::set<std::string> shards_in(const fs::path& index) {
  const auto json = nlohmann::json::parse(read_file(index, kMaxIndexSize), nullptr, false);
  const auto weight_map = json.find("weight_map");
  if (weight_map == json.end() || !weight_map->is_object()) {
    fail(WAVECAST_IO_ERROR, "{} is no JSON object with a weight_map", index.string());
  }
  std::set<std::string> shards;
  for (const nlohmann::json& shard : *weight_map) {
    if (shard.is_string()) shards.insert(shard.get<std::string>());
  }
  return shards;
}

}  // namespace

Checkpoint::Checkpoint(const fs::path& path, const TensorFile& file) {
  add(file);
  const fs::path folder = fs::absolute(path).parent_path();
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator(folder, ignored)) {
    const fs::path& index = each.path();
    const std::string name = index.filename();
    if (name.starts_with('.') || !name.ends_with(".safetensors.index.json")) continue;
    std::set<std::string> shards = shards_in(index);
    if (shards.erase(path.filename()) == 0) continue;
    for (const std::string& shard : shards) add(other_shards_.emplace_back(folder / shard));
    return;
  }
}

void Checkpoint::add(const TensorFile& file) {
  for (const StoredTensor& tensor : file.contents().tensors) tensors_.emplace(tensor.name, &tensor);
}

std::vector<std::string_view> Checkpoint::names() const {
  std::vector<std::string_view> all;
  all.reserve(tensors_.size());
  for (const auto& [name, tensor] : tensors_) all.push_back(name);
  return all;
}

const StoredTensor* Checkpoint::find(std::string_view name) const {
  const auto found = tensors_.find(name);
  return found == tensors_.end() ? nullptr : found->second;
}

}  // namespace wavecast::checkpoint
