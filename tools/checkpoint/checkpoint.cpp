#include "tools/checkpoint/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "tools/checkpoint/json_file.h"

namespace wavecast::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIndexEnding = ".safetensors.index.json";
constexpr const char* kOnlyShard = "model.safetensors";

// The names of each shard's tensors.
using ShardIndex = std::map<std::string, std::vector<std::string>>;

ShardIndex read_index(const fs::path& path) {
  const nlohmann::json json = read_json(path);
  const auto weight_map = json.find("weight_map");
  if (weight_map == json.end() || !weight_map->is_object()) {
    fail(WAVECAST_IO_ERROR, "{} is no JSON object with a weight_map", path.string());
  }
  ShardIndex index;
  for (const auto& [tensor, shard] : weight_map->items()) {
    if (!shard.is_string()) {
      fail(WAVECAST_IO_ERROR, "{} gives no file's name for tensor '{}'", path.string(), tensor);
    }
    index[shard.get<std::string>()].push_back(tensor);
  }
  return index;
}

std::vector<std::string> names_ending(const fs::path& folder, std::string_view ending) {
  std::vector<std::string> names;
  std::error_code unlistable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unlistable)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name.ends_with(ending)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

// Chooses as transformers does, where a folder holds the weights in several forms.
ShardIndex index_of_folder(const fs::path& folder) {
  const std::vector<std::string> indices = names_ending(folder, kIndexEnding);
  const std::vector<std::string> files = names_ending(folder, ".safetensors");
  ShardIndex index;
  if (std::ranges::count(indices, kIndexName) > 0) {
    index = read_index(folder / kIndexName);
  } else if (indices.size() == 1) {
    index = read_index(folder / indices[0]);
  }
  if (std::ranges::count(files, kOnlyShard) > 0 && !index.contains(kOnlyShard)) {
    return {{kOnlyShard, {}}};
  }
  if (!index.empty()) return index;
  if (files.empty()) {
    fail(WAVECAST_IO_ERROR, "{} has no .safetensors file{}", folder.string(),
         names_ending(folder, ".bin").empty()
             ? ""
             : ", only PyTorch's .bin: load it in transformers, and call save_pretrained");
  }
  if (files.size() > 1 || files[0].find("-of-") != std::string::npos) {
    fail(WAVECAST_IO_ERROR, "{} has shards such as {}, but no {} that lists them", folder.string(),
         files[0], kIndexName);
  }
  return {{files[0], {}}};
}

}  // namespace

Checkpoint::Checkpoint(const TensorFile& file) {
  add(file);
  if (file.container() != Container::safetensors) return;
  const fs::path folder = fs::absolute(file.path()).parent_path();
  for (const std::string& name : names_ending(folder, kIndexEnding)) {
    ShardIndex index;
    try {
      index = read_index(folder / name);
    } catch (const std::exception& error) {
      index_error_ = error.what();
    }
    if (index.erase(file.path().filename()) == 0) continue;
    for (const auto& [shard, tensors] : index) {
      try {
        add(opened_.emplace_back(folder / shard));
      } catch (const std::exception& error) {
        for (const std::string& tensor : tensors) unreadable_.emplace(tensor, error.what());
      }
    }
    return;
  }
}

Checkpoint::Checkpoint(const fs::path& folder) {
  for (const auto& [shard, tensors] : index_of_folder(folder)) {
    const TensorFile& file = opened_.emplace_back(folder / shard);
    add(file);
    for (const std::string& tensor : tensors) {
      if (file.find(tensor) != nullptr) continue;
      fail(WAVECAST_IO_ERROR, "{} lacks tensor '{}', which the index says that it has",
           file.path().string(), tensor);
    }
  }
  check_names_are_unique();
}

void Checkpoint::add(const TensorFile& file) {
  shards_.push_back(&file);
  for (const StoredTensor& tensor : file.contents().tensors) tensors_.emplace(tensor.name, &tensor);
}

void Checkpoint::check_names_are_unique() const {
  for (const TensorFile* shard : shards_) {
    for (const StoredTensor& tensor : shard->contents().tensors) {
      if (find(tensor.name) == &tensor) continue;
      fail(WAVECAST_IO_ERROR, "tensor '{}' is in {}, and in another shard too", tensor.name,
           shard->path().string());
    }
  }
}

std::vector<std::string_view> Checkpoint::names() const {
  std::vector<std::string_view> all;
  all.reserve(tensors_.size() + unreadable_.size());
  for (const auto& [name, tensor] : tensors_) all.push_back(name);
  for (const auto& [name, cause] : unreadable_) all.push_back(name);
  return all;
}

const StoredTensor* Checkpoint::find(std::string_view name) const {
  if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
  const auto lost = unreadable_.find(name);
  if (lost == unreadable_.end()) return nullptr;
  fail(WAVECAST_IO_ERROR, "tensor '{}' is in another shard: {}", name, lost->second);
}

}  // namespace wavecast::checkpoint
