#include "tools/cli/convert/source.h"

#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "runtime/spec/spec.h"
#include "runtime/tensor/layout.h"
#include "tools/checkpoint/json_file.h"
#include "tools/checkpoint/scale_record.h"
#include "tools/cli/convert/model_config.h"

namespace wavecast::cli::convert {
namespace {

namespace fs = std::filesystem;
using checkpoint::LayoutHints;
using checkpoint::QuantizedTensor;

fs::path model_folder(const fs::path& folder) {
  if (!fs::exists(folder)) {
    fail(WAVECAST_IO_ERROR,
         "there is no folder '{}': to convert a model of the Hugging Face Hub, fetch it first with "
         "'hf download'",
         folder.string());
  }
  if (!fs::is_directory(folder)) {
    fail(WAVECAST_IO_ERROR, "'{}' is a file: give the model's folder, or use 'wavecast run'",
         folder.string());
  }
  if (!fs::exists(fs::symlink_status(folder / kConfigName))) {
    fail(WAVECAST_IO_ERROR, "{} has no {}{}", folder.string(), kConfigName,
         fs::exists(folder / "snapshots") ? ": give one of the folders in its snapshots/" : "");
  }
  return folder;
}

// How many of `length` rows or columns share each of `count` scales.
int64_t block_size(const SourceTensor& tensor, int64_t length, int64_t count,
                   const std::set<int64_t>& declared) {
  if (count == length) return 1;
  if (count == 1) return 0;
  const auto fitting = [&](std::set<int64_t> sizes) {
    std::erase_if(sizes,
                  [&](int64_t size) { return size < 1 || blocks_along(length, size) != count; });
    return sizes;
  };
  std::set<int64_t> sizes = fitting(declared);
  if (sizes.size() != 1) {
    const auto power = static_cast<int64_t>(std::bit_ceil(runtime::divide_up(length, count)));
    sizes = fitting({power, length % count == 0 ? length / count : 0});
  }
  if (sizes.size() == 1) return *sizes.begin();
  fail(WAVECAST_IO_ERROR,
       "tensor '{}' has the shape {} and scales of shape {}, and the config gives no size of block "
       "that fits",
       tensor.name, runtime::shape_text(tensor.elements.shape),
       runtime::shape_text(tensor.quantized.value_or(QuantizedTensor{}).scale.shape));
}

ScaleBlock find_block(const SourceTensor& tensor, const StoredTensor& scale,
                      const std::set<int64_t>& declared) {
  const auto count = static_cast<int64_t>(scale.count());
  const std::vector<int64_t>& shape = tensor.elements.shape;
  const size_t rank = shape.size();
  const size_t stack_rank = std::max<size_t>(rank, 2) - 2;
  if (count == 1) return {0, 0};
  if (count > 0 && scale.shape.size() >= stack_rank &&
      std::equal(shape.begin(), shape.begin() + stack_rank, scale.shape.begin())) {
    const int64_t per_matrix = count / tensor.matrices();
    if (per_matrix == 1) return {0, 0};
    if (scale.shape.size() + 1 == rank && per_matrix == tensor.rows()) return {1, 0};
    if (scale.shape.size() == rank) {
      return {block_size(tensor, tensor.rows(), per_matrix / scale.shape.back(), declared),
              block_size(tensor, tensor.columns(), scale.shape.back(), declared)};
    }
  }
  fail(WAVECAST_IO_ERROR, "tensor '{}' has the shape {}, which its scales of shape {} do not fit",
       tensor.name, runtime::shape_text(shape), runtime::shape_text(scale.shape));
}

[[noreturn]] void refuse_layout(const QuantizedTensor& tensor, std::string_view cause) {
  fail(WAVECAST_IO_ERROR, "cannot read tensor '{}', which is {} with {} scales: {}", tensor.name,
       tensor.parts[0]->type_name(), tensor.parts[1]->type_name(), cause);
}

// Throws unless the formats of the elements and their scales make a scheme that is known.
void check_formats(const QuantizedTensor& tensor) {
  const Dtype element = tensor.elements.dtype.value_or(Dtype{});
  const Dtype scale = tensor.scale.dtype.value_or(Dtype::boolean);
  const bool is_offset = tensor.packing == checkpoint::Packing::compressed_tensors;
  const bool is_known_integer =
      is_offset || element == Dtype::i8 || element == Dtype::i4 ||
      (tensor.zero_point && (element == Dtype::u8 || element == Dtype::u4));
  const bool is_known = runtime::is_float(element)
                            ? scale == Dtype::e4m3fn || !tensor.global_scale
                            : is_known_integer && tensor.scale.bits > 8 && !tensor.global_scale;
  if (!is_known || !runtime::is_float(scale) || tensor.elements.count() == 0 ||
      tensor.elements.shape.empty() ||
      tensor.elements.shape.back() * tensor.elements.bits % 8 != 0) {
    refuse_layout(tensor, "wavecast does not know that layout");
  }
  if (scale == Dtype::e4m3fn && !tensor.global_scale) {
    refuse_layout(tensor, "it has no global scale");
  }
  const std::optional<StoredTensor>& zero = tensor.zero_point;
  if (zero && !is_offset &&
      (runtime::is_float(element) || !may_be_quantized(*zero) ||
       runtime::is_float(zero->dtype.value_or(Dtype{})) || zero->count() != tensor.scale.count())) {
    refuse_layout(
        tensor, fmt::format("'{}' does not hold an integer zero point for each scale", zero->name));
  }
}

void check_block(const SourceTensor& tensor, const QuantizedTensor& quantized) {
  const std::optional<StoredTensor>& global = quantized.global_scale;
  if (global && (global->dtype != Dtype::f32 ||
                 (global->count() != 1 && std::cmp_not_equal(global->count(), tensor.matrices())) ||
                 (tensor.block.rows != 1 && tensor.rows() > 1))) {
    refuse_layout(quantized, fmt::format("'{}' is no global scale of NVFP4", global->name));
  }
  const bool is_transposed_integer =
      quantized.is_transposed && !runtime::is_float(tensor.elements.dtype.value_or(Dtype{}));
  if (is_transposed_integer && tensor.block.columns != 1) {
    refuse_layout(quantized, "its scales are not transposed as its elements are");
  }
}

// Signed elements with zero points of 0 are symmetric.
void drop_idle_zero_points(QuantizedTensor& tensor) {
  const auto encoding = runtime::format_of(tensor.elements.dtype.value_or(Dtype{})).encoding;
  if (tensor.zero_point && encoding != wavecast::Encoding::unsigned_integer &&
      tensor.zero_point->bytes.find_first_not_of('\0') == std::string_view::npos) {
    tensor.zero_point.reset();
  }
}

// Adds the sizes that `run` recorded for a tensor that it quantised.
std::set<int64_t> declared_sizes(const SourceTensor& tensor, const LayoutHints& hints) {
  std::set<int64_t> sizes = hints.group_sizes;
  for (const std::string& word : split(checkpoint::scale_record(*tensor.file, tensor.name), " ")) {
    const auto [key, value] = runtime::split_word(word);
    if (key == "scale_layout" || key == "axis" || value == "axis") {
      fail(WAVECAST_IO_ERROR, "tensor '{}' has {}: use 'wavecast run dequantize' on its file first",
           tensor.name, word);
    }
    sizes.insert(parse_integer<int64_t>(value).value_or(0));
  }
  return sizes;
}

SourceTensor read_quantized(QuantizedTensor quantized, const checkpoint::TensorFile* file,
                            const LayoutHints& hints) {
  read_layout(quantized, hints);
  drop_idle_zero_points(quantized);
  check_formats(quantized);
  SourceTensor tensor{
      .name = quantized.name, .elements = quantized.elements, .file = file, .quantized = quantized};
  tensor.block = find_block(tensor, quantized.scale, declared_sizes(tensor, hints));
  check_block(tensor, quantized);
  return tensor;
}

// Whether a tensor that is no part of a quantised one only served the source's format. Throws if it
// is a part that has lost the rest.
bool is_dropped(const checkpoint::Checkpoint& checkpoint, const StoredTensor& tensor,
                const SourceQuantization& config) {
  const std::optional<checkpoint::ScaleName> scale = checkpoint::parse_scale_name(tensor.name);
  const StoredTensor* owner = scale ? find_elements(checkpoint, scale->owner) : nullptr;
  if (scale && !scale->describes_elements()) {
    return !config.hints.method.empty() || (owner != nullptr && may_be_quantized(*owner));
  }
  if (checkpoint::is_weight_scale_name(tensor.name)) {
    if (owner != nullptr && config.keeps_float_weights) return true;
    fail(WAVECAST_IO_ERROR, "the model has '{}', but no quantised '{}' with a scale", tensor.name,
         scale.value_or(checkpoint::ScaleName{}).owner);
  }
  const std::string leaf = tensor.name.substr(tensor.name.rfind('.') + 1);
  const bool is_float = tensor.dtype && runtime::is_float(*tensor.dtype);
  const bool is_weight = tensor.name.find("weight") != std::string::npos ||
                         leaf != checkpoint::unpacked_name(leaf) || leaf.ends_with("_proj");
  if (is_float ? tensor.bits <= 8
               : is_weight && tensor.shape.size() >= 2 && tensor.dtype != Dtype::boolean) {
    fail(WAVECAST_IO_ERROR, "tensor '{}' is {}, but the model has no scale for it", tensor.name,
         tensor.type_name());
  }
  if (checkpoint::transforms_inputs(tensor.name)) {
    fail(WAVECAST_IO_ERROR, "'{}' transforms its layer's inputs, which convert cannot undo",
         tensor.name);
  }
  return false;
}

void read_tensors(SourceModel& model) {
  const SourceQuantization config(model.folder, model.config);
  std::map<const StoredTensor*, QuantizedTensor> quantized;
  std::set<const StoredTensor*> parts;
  for (const checkpoint::TensorFile* file : model.checkpoint.shards()) {
    for (const StoredTensor& stored : file->contents().tensors) {
      if (!may_be_quantized(stored) || checkpoint::is_weight_scale_name(stored.name)) continue;
      if (std::optional<QuantizedTensor> found = find_quantized(model.checkpoint, stored)) {
        parts.insert(found->parts.begin(), found->parts.end());
        quantized.emplace(&stored, std::move(*found));
      }
    }
  }
  for (const checkpoint::TensorFile* file : model.checkpoint.shards()) {
    for (const StoredTensor& stored : file->contents().tensors) {
      if (auto found = quantized.extract(&stored)) {
        model.tensors.push_back(read_quantized(std::move(found.mapped()), file, config.hints));
      } else if (parts.contains(&stored)) {
        continue;
      } else if (is_dropped(model.checkpoint, stored, config)) {
        model.dropped.push_back(stored.name);
      } else {
        model.tensors.push_back({stored.name, stored, file});
      }
    }
    file->mapping().release();
  }
}

Dtype find_commonest_float(const std::vector<SourceTensor>& tensors) {
  std::map<Dtype, uint64_t> counts{{Dtype::bf16, 0}};
  for (const SourceTensor& tensor : tensors) {
    if (!tensor.quantized && tensor.holds_reals()) {
      counts[tensor.elements.dtype.value_or(Dtype{})] += tensor.elements.count();
    }
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace

int64_t SourceTensor::matrices() const {
  return elements.count() == 0 ? 0 : static_cast<int64_t>(elements.count()) / rows() / columns();
}

std::vector<int64_t> SourceTensor::shape() const {
  std::vector<int64_t> sizes = elements.shape;
  if (is_transposed()) std::iter_swap(sizes.rbegin(), sizes.rbegin() + 1);
  return sizes;
}

bool SourceTensor::holds_reals() const {
  return quantized || (elements.dtype && runtime::is_float(*elements.dtype) && elements.bits >= 16);
}

uint64_t SourceTensor::stored_bytes() const {
  if (!quantized) return elements.bytes.size();
  uint64_t bytes = 0;
  for (const StoredTensor* part : quantized->parts) bytes += part->bytes.size();
  return bytes;
}

std::string SourceTensor::format_text() const {
  if (!quantized) return elements.type_name();
  const std::string sharing = block == ScaleBlock{0, 0}   ? "tensor"
                              : block == ScaleBlock{1, 0} ? "row"
                              : block.rows == 1
                                  ? std::to_string(block.columns)
                                  : fmt::format("{}x{}", block.rows > 0 ? block.rows : rows(),
                                                block.columns > 0 ? block.columns : columns());
  return fmt::format("{}/{}", elements.type_name(), sharing);
}

SourceModel::SourceModel(const fs::path& folder, bool reads_scales)
    : folder(model_folder(folder)),
      checkpoint(folder),
      config(checkpoint::read_json(folder / kConfigName)) {
  if (reads_scales) {
    read_tensors(*this);
  } else {
    for (const checkpoint::TensorFile* file : checkpoint.shards()) {
      for (const StoredTensor& stored : file->contents().tensors) {
        tensors.push_back({stored.name, stored, file});
      }
    }
  }
  if (tensors.empty()) fail(WAVECAST_IO_ERROR, "{} holds no tensor", folder.string());
  commonest_float = find_commonest_float(tensors);
  float_format = configured_float(config).value_or(commonest_float == Dtype::f64 ? Dtype::f32
                                                                                 : commonest_float);
}

std::string SourceModel::model_type() const { return checkpoint::text_at(config, "model_type"); }

}  // namespace wavecast::cli::convert
