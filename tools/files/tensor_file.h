// Tensors in .safetensors and .npy files. A bad file is an Error with WAVECAST_IO_ERROR.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/file.h"
#include "runtime/formats.h"

namespace wavecast::files {

struct StoredTensor {
  std::string name;
  std::optional<Dtype> dtype;  // nothing for a type that wavecast can only copy
  std::string foreign_type;    // the file's name for such a type
  int bits = 0;                // of an element in the file
  std::vector<int64_t> shape;
  std::string_view bytes;  // little-endian, last axis fastest

  // Both throw if the shape is too large.
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] uint64_t byte_count() const { return (count() * bits + 7) / 8; }

  // Its shape as an array of bytes: the last axis shrinks, or all merge if rows would share a byte.
  [[nodiscard]] std::vector<int64_t> shape_as_bytes() const;
};

using Metadata = std::map<std::string, std::string>;

struct Contents {
  std::vector<StoredTensor> tensors;  // in the order of their data
  Metadata metadata;
};

enum class Container : uint8_t { safetensors, npy };

// By the file's extension.
Container container_for(const std::filesystem::path& path);

class TensorFile {
 public:
  // The kind of file is told by its contents.
  explicit TensorFile(const std::filesystem::path& path);

  [[nodiscard]] Container container() const { return container_; }
  [[nodiscard]] const Contents& contents() const { return contents_; }

  // Null if there is none of that name.
  [[nodiscard]] const StoredTensor* find(std::string_view name) const;

 private:
  cache::MappedFile file_;
  Container container_ = Container::safetensors;
  std::string rearranged_;
  Contents contents_;
  std::map<std::string_view, const StoredTensor*> by_name_;
};

// All that precedes the tensors' data, which follows in the order given, with no gaps.
std::string file_header(Container container, const Contents& contents);

}  // namespace wavecast::files
