// Tensors in .safetensors and .npy files. A bad file is an Error with WAVECAST_IO_ERROR.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "runtime/tensor/formats.h"

namespace wavecast::checkpoint {

struct StoredTensor {
  std::string name;
  std::optional<Dtype> dtype;  // nothing for a type that wavecast can only copy
  std::string foreign_type;    // the file's name for such a type
  int bits = 0;                // of an element in the file
  std::vector<int64_t> shape;
  std::string_view bytes;                      // little-endian, last axis fastest
  std::shared_ptr<const std::string> storage;  // holds the bytes, if no file does

  void own(std::string data) {
    storage = std::make_shared<const std::string>(std::move(data));
    bytes = *storage;
  }
  [[nodiscard]] std::string type_name() const {
    return dtype ? std::string(runtime::name_of(*dtype)) : "type " + foreign_type;
  }

  // count and byte_count throw if the shape is too large.
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] uint64_t byte_count() const { return (count() * bits + 7) / 8; }

  // The shape of a packed tensor, seen as bytes: the last axis shrinks or, if a row does not end on
  // a byte boundary, all axes become one.
  [[nodiscard]] std::vector<int64_t> shape_as_bytes() const;
};

using Metadata = std::map<std::string, std::string>;

struct Contents {
  std::vector<StoredTensor> tensors;  // in the order of their data
  Metadata metadata;
};

enum class Container : uint8_t { safetensors, npy };

// The kind of file to write, from the path's extension.
Container container_for(const std::filesystem::path& path);

class TensorFile {
 public:
  // Maps the file. Its contents, not its name, decide how it is parsed.
  explicit TensorFile(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const MappedFile& mapping() const { return file_; }
  [[nodiscard]] Container container() const { return container_; }
  [[nodiscard]] const Contents& contents() const { return contents_; }

  // Null if there is none of that name.
  [[nodiscard]] const StoredTensor* find(std::string_view name) const;

 private:
  std::filesystem::path path_;
  MappedFile file_;
  Container container_ = Container::safetensors;
  Contents contents_;
  std::map<std::string_view, const StoredTensor*> by_name_;
};

// Where everything goes in a file that is to be written.
struct FileLayout {
  std::string header;
  std::map<std::string, uint64_t> offsets;  // of each tensor's data, by name
  uint64_t size = 0;

  // The tensors' names have to differ. Their `bytes` are not read.
  FileLayout(Container container, Contents contents);
};

}  // namespace wavecast::checkpoint
