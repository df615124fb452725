#include "tools/cli/convert/side_files.h"

#include <unistd.h>

#include <array>

#include "tools/cli/convert/model_config.h"

namespace wavecast::cli::convert {
namespace {

namespace fs = std::filesystem;

// The largest tokenizers have a few tens of megabytes.
constexpr uint64_t kLargestSideFile = 256 << 20;
// A link may lead back to a folder above it.
constexpr int kDeepestFolder = 4;
constexpr auto kWeightEndings = std::to_array<std::string_view>(
    {".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".gguf", ".onnx", ".onnx_data", ".h5",
     ".msgpack", ".ot", ".tflite", ".index.json"});

bool holds_weights(const std::string& name) {
  return std::ranges::any_of(kWeightEndings,
                             [&](std::string_view ending) { return name.ends_with(ending); });
}

void add_folder(const fs::path& root, const std::string& prefix, int depth, SideFiles& files) {
  std::vector<std::string> names = names_in(root / prefix);
  std::erase_if(names, [](const std::string& name) { return name.starts_with('.'); });
  std::ranges::sort(names);
  if (depth > kDeepestFolder || (depth > 0 && std::ranges::any_of(names, holds_weights))) {
    files.skipped.push_back(prefix);
    return;
  }
  for (const std::string& name : names) {
    const fs::path path = root / prefix / name;
    if (!holds_weights(name) && access(path.c_str(), R_OK) != 0) throw_errno("cannot read", path);
    if (fs::is_directory(path)) {
      add_folder(root, prefix + name + '/', depth + 1, files);
      continue;
    }
    const bool is_copied = !holds_weights(name) && fs::is_regular_file(path) &&
                           fs::file_size(path) <= kLargestSideFile;
    (is_copied ? files.copied : files.skipped).push_back(prefix + name);
  }
}

}  // namespace

SideFiles::SideFiles(const SourceModel& model, bool keeps_quantization) {
  add_folder(model.folder, "", 0, *this);
  std::erase(copied, kConfigName);
  if (!keeps_quantization) {
    for (const char* name : {kModelOptConfigName, "recipe.yaml"}) {
      if (std::erase(copied, name) > 0) skipped.emplace_back(name);
    }
  }
  std::erase(skipped, checkpoint::kIndexName);
  for (const checkpoint::TensorFile* shard : model.checkpoint.shards()) {
    std::erase(skipped, shard->path().filename());
  }
}

}  // namespace wavecast::cli::convert
