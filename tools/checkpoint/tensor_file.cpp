#include "tools/checkpoint/tensor_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "runtime/tensor/tensor.h"
#include "tools/checkpoint/npy.h"
#include "tools/checkpoint/safetensors.h"

namespace wavecast::checkpoint {

uint64_t StoredTensor::count() const {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  uint64_t product = 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(product, size, &product) || product > runtime::kMaxReach) {
      fail(WAVECAST_IO_ERROR, "tensor '{}' has a shape that no file could hold", name);
    }
  }
  return product;
}

std::vector<int64_t> StoredTensor::shape_as_bytes() const {
  if (bits == 8) return shape;
  if (shape.empty() || shape.back() % 8 * bits % 8 != 0) {
    return {static_cast<int64_t>(byte_count())};
  }
  std::vector<int64_t> shrunk = shape;
  shrunk.back() = shape.back() / 8 * bits + shape.back() % 8 * bits / 8;
  return shrunk;
}

Container container_for(const std::filesystem::path& path) {
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".npy") return Container::npy;
  if (extension == ".safetensors") return Container::safetensors;
  reject("cannot tell what kind of file '{}' should be: end its name in .safetensors or .npy",
         path.string());
}

TensorFile::TensorFile(const std::filesystem::path& path) : path_(path), file_(path) {
  const std::string_view bytes = file_.bytes();
  try {
    if (bytes.starts_with("PK\x03\x04")) {
      fail(WAVECAST_IO_ERROR,
           "this is a zip archive, such as .npz or .pt: save it as .safetensors or .npy");
    }
    if (bytes.starts_with("version https://git-lfs")) {
      fail(WAVECAST_IO_ERROR, "this is a Git LFS pointer, not the data: run 'git lfs pull'");
    }
    const bool has_json_header = bytes.size() > 8 && bytes[8] == '{';
    if (bytes.starts_with(kNpyMagic) ||
        (!has_json_header && lowercase(path.extension().string()) == ".npy")) {
      container_ = Container::npy;
      contents_.tensors.push_back(read_npy(bytes));
    } else {
      contents_ = read_safetensors(bytes);
    }
  } catch (const Error& error) {
    fail(WAVECAST_IO_ERROR, "{}: {}", path.string(), printable(error.what()));
  }
  for (const StoredTensor& tensor : contents_.tensors) by_name_[tensor.name] = &tensor;
}

const StoredTensor* TensorFile::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

FileLayout::FileLayout(Container container, Contents contents) {
  if (container == Container::npy && contents.tensors.size() != 1) {
    reject("an .npy file holds one tensor, but there are {}: write a .safetensors file",
           contents.tensors.size());
  }
  // The widest elements come first, so that every tensor is aligned when the file is mapped.
  std::ranges::stable_sort(contents.tensors, std::greater{}, &StoredTensor::bits);
  header = container == Container::npy ? npy_header(contents.tensors.front())
                                       : safetensors_header(contents);
  size = header.size();
  for (const StoredTensor& tensor : contents.tensors) {
    offsets[tensor.name] = std::exchange(size, size + tensor.byte_count());
  }
}

}  // namespace wavecast::checkpoint
