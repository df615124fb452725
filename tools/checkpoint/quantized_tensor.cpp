#include "tools/checkpoint/quantized_tensor.h"

#include <cstring>

#include "base/error.h"
#include "runtime/tensor/tensor.h"

namespace wavecast::checkpoint {
namespace {

void retype(StoredTensor& tensor, Dtype dtype) {
  const int bits = runtime::format_of(dtype).bits;
  tensor.shape.back() = tensor.shape.back() * tensor.bits / bits;
  tensor.dtype = dtype;
  tensor.bits = bits;
}

// The one of `choices` that the config names as Quark does, if it names exactly one.
std::optional<Dtype> named_type(const LayoutHints& hints,
                                std::initializer_list<std::pair<const char*, Dtype>> choices) {
  std::vector<Dtype> named;
  for (const auto& [name, dtype] : choices) {
    if (hints.element_types.contains(name)) named.push_back(dtype);
  }
  return named.size() == 1 ? std::optional(named[0]) : std::nullopt;
}

// Tells fp4 and fp6 from how many bytes share a scale.
void read_packed_floats(QuantizedTensor& tensor, const LayoutHints& hints) {
  StoredTensor& elements = tensor.elements;
  const bool is_mx = tensor.scale.dtype == Dtype::e8m0;
  if (elements.name.ends_with("_blocks") &&
      elements.shape.size() == tensor.scale.shape.size() + 1) {
    const int64_t block_bytes = elements.shape.back();
    elements.shape.pop_back();
    elements.shape.back() *= block_bytes;
    tensor.is_transposed = elements.shape.size() == 3;
  }
  if (!is_mx && tensor.scale.name.ends_with("_proj_weight_scale") && elements.shape.size() == 3 &&
      tensor.scale.shape.size() == 3) {
    for (StoredTensor* part : {&elements, &tensor.scale}) std::swap(part->shape[1], part->shape[2]);
    tensor.packing = Packing::transposed_bytes;
    tensor.is_transposed = true;
  }
  const int64_t groups = tensor.scale.shape.back();
  if (elements.shape.back() % groups != 0) return;
  const int64_t group_bytes = elements.shape.back() / groups;
  if (is_mx ? group_bytes == 16 : group_bytes == 8 || hints.group_sizes.contains(2 * group_bytes)) {
    retype(elements, Dtype::e2m1);
  } else if (is_mx && group_bytes == 24) {
    const std::optional<Dtype> fp6 =
        elements.name.ends_with("_packed")
            ? Dtype::e2m3
            : named_type(hints, {{"fp6_e2m3", Dtype::e2m3}, {"fp6_e3m2", Dtype::e3m2}});
    if (fp6) retype(elements, *fp6);
  }
}

void check_packed_zero_points(const QuantizedTensor& tensor, const StoredTensor& packed) {
  std::vector<int64_t> shape = tensor.scale.shape;
  const int64_t per_word = 32 / tensor.elements.bits;
  if (shape.size() >= 2) {
    shape[shape.size() - 2] = (shape[shape.size() - 2] + per_word - 1) / per_word;
  }
  if (packed.dtype == Dtype::i32 && shape.size() >= 2 && packed.shape == shape) return;
  fail(WAVECAST_IO_ERROR, "the zero points '{}' are not i32 words packed down the columns of {}",
       packed.name, runtime::shape_text(tensor.scale.shape));
}

void read_compressed_tensors_words(QuantizedTensor& tensor, const StoredTensor& shape) {
  StoredTensor& elements = tensor.elements;
  const int size = shape.bits / 8;
  int64_t width = 0;
  if ((shape.dtype == Dtype::i64 || shape.dtype == Dtype::i32) && shape.count() > 0) {
    std::memcpy(&width, &shape.bytes[shape.bytes.size() - size], size);
  }
  for (const Dtype dtype : {Dtype::u2, Dtype::u4, Dtype::u8}) {
    if (elements.shape.back() * 32 / runtime::format_of(dtype).bits != width) continue;
    retype(elements, dtype);
    tensor.packing = Packing::compressed_tensors;
    if (tensor.zero_point) check_packed_zero_points(tensor, *tensor.zero_point);
    return;
  }
  fail(WAVECAST_IO_ERROR,
       "tensor '{}' packs rows of {} elements into {} words, but only 2, 4 or 8 bits that fill "
       "whole words can be read",
       elements.name, width, elements.shape.back());
}

void read_quark_integers(QuantizedTensor& tensor, const LayoutHints& hints) {
  // Scales per group, which have two axes, mean that the weight is stored transposed.
  tensor.is_transposed = tensor.elements.shape.size() == 2 && tensor.scale.shape.size() == 2 &&
                         tensor.scale.shape[1] > 1;
  const std::optional<Dtype> type = named_type(hints, {{"int4", Dtype::i4}, {"uint4", Dtype::u4}});
  // Quark's file-to-file export writes no zero points, and does not pack as its config says.
  if (tensor.elements.dtype != Dtype::i32 || !type || !tensor.zero_point) return;
  tensor.packing = hints.is_reordered ? Packing::quark_reordered : Packing::quark;
  retype(tensor.elements, *type);
  if (tensor.zero_point->dtype == Dtype::i32 && !tensor.zero_point->shape.empty()) {
    retype(*tensor.zero_point, *type);
  }
}

// compressed-tensors and wavecast share the name NAME_global_scale. wavecast's multiplies, and its
// elements are never plain bytes in a file that `run` wrote. Where nothing else tells the two
// apart, the value does: a multiplier above 1 would mean weights above 2688.
bool is_divisor(const QuantizedTensor& tensor, const LayoutHints& hints) {
  const std::optional<StoredTensor>& global = tensor.global_scale;
  if (!global || !global->name.ends_with("weight_global_scale")) return false;
  if (hints.method == "compressed-tensors" || tensor.elements.name.ends_with("weight_packed")) {
    return true;
  }
  return tensor.parts[0]->dtype == Dtype::u8 && global->dtype == Dtype::f32 &&
         global->count() == 1 && read_f32(*global) > 1;
}

// One byte for each zero point, offset as the elements are. A symmetric tensor's are all the
// offset.
StoredTensor compressed_tensors_zero_points(const QuantizedTensor& tensor) {
  const int bits = tensor.elements.bits;
  std::vector<int64_t> shape = tensor.scale.shape;
  std::string bytes(tensor.scale.count(), static_cast<char>(1 << (bits - 1)));
  if (const std::optional<StoredTensor>& packed = tensor.zero_point) {
    const int64_t per_word = 32 / bits;
    const int64_t rows = shape[shape.size() - 2];
    const int64_t packed_rows = (rows + per_word - 1) / per_word;
    const int64_t columns = shape.back();
    for (int64_t i = 0; i < std::ssize(bytes); ++i) {
      const int64_t row = i / columns % rows;
      const int64_t word =
          (i / columns / rows * packed_rows + row / per_word) * columns + i % columns;
      const int64_t bit = 32 * word + row % per_word * bits;
      bytes[i] = static_cast<char>(static_cast<uint8_t>(packed->bytes[bit / 8]) >> bit % 8 &
                                   ((1 << bits) - 1));
    }
  }
  StoredTensor unpacked{
      .name = tensor.name + "_zero_point", .dtype = Dtype::u8, .bits = 8, .shape = shape};
  unpacked.own(std::move(bytes));
  return unpacked;
}

void undo_reordering(StoredTensor& tensor) {
  std::string bytes(tensor.bytes);
  for (size_t at = 0; at + 4 <= bytes.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], 4);
    for (size_t pair = 0; pair < 4; ++pair) {
      bytes[at + pair] =
          static_cast<char>((word >> 4 * pair & 0xF) | (word >> (12 + 4 * pair) & 0xF0));
    }
  }
  tensor.own(std::move(bytes));
}

// `tensor` has three axes, and the shape that it is to have afterwards.
void transpose_bytes(StoredTensor& tensor) {
  const int64_t rows = tensor.shape[1];
  const int64_t columns = tensor.shape[2] * tensor.bits / 8;
  std::string bytes(tensor.bytes.size(), '\0');
  for (int64_t first = 0; first < std::ssize(bytes); first += rows * columns) {
    for (int64_t i = 0; i < rows * columns; ++i) {
      bytes[first + i] = tensor.bytes[first + i % columns * rows + i / columns];
    }
  }
  tensor.own(std::move(bytes));
}

}  // namespace

std::optional<QuantizedTensor> find_quantized(const Checkpoint& checkpoint,
                                              const StoredTensor& elements) {
  for (const std::string& name : {elements.name, unpacked_name(elements.name)}) {
    const StoredTensor* scale = find_companion(checkpoint, name, ScaleRole::scale);
    if (scale == nullptr || find_elements(checkpoint, name) != &elements) continue;
    QuantizedTensor tensor{
        .name = name, .elements = elements, .scale = *scale, .parts = {&elements, scale}};
    const auto take = [&](ScaleRole role) {
      const StoredTensor* found = find_companion(checkpoint, name, role);
      return found != nullptr ? std::optional(*tensor.parts.emplace_back(found)) : std::nullopt;
    };
    tensor.zero_point = take(ScaleRole::zero_point);
    tensor.global_scale = take(ScaleRole::global_scale);
    if (name != elements.name) tensor.shape = take(ScaleRole::shape);
    return tensor;
  }
  return std::nullopt;
}

bool may_be_quantized(const StoredTensor& tensor) {
  if (!tensor.dtype || tensor.dtype == Dtype::boolean || tensor.dtype == Dtype::e8m0) return false;
  const int bits = runtime::format_of(*tensor.dtype).bits;
  return tensor.dtype == Dtype::i32 || bits <= (runtime::is_float(*tensor.dtype) ? 8 : 16);
}

void read_layout(QuantizedTensor& tensor, const LayoutHints& hints) {
  tensor.global_divides = is_divisor(tensor, hints);
  const std::optional<Dtype> stored = tensor.elements.dtype;
  if (tensor.scale.dtype == Dtype::u8) tensor.scale.dtype = Dtype::e8m0;
  if (tensor.elements.shape.empty() || tensor.elements.count() == 0 || tensor.scale.count() == 0) {
    return;
  }
  const bool has_narrow_scales =
      tensor.scale.dtype == Dtype::e8m0 || tensor.scale.dtype == Dtype::e4m3fn;
  // DeepSeek stores pairs of fp4 as i8.
  const bool is_bytes =
      stored == Dtype::u8 || (stored == Dtype::i8 && tensor.scale.name.ends_with(".scale"));
  // ModelOpt gives a block's scale the shape (rows, 1, columns, 1).
  if (std::vector<int64_t>& shape = tensor.scale.shape;
      tensor.elements.shape.size() == 2 && shape.size() == 4 && shape[1] * shape[3] == 1) {
    shape = {shape[0], shape[2]};
  }
  if (is_bytes && has_narrow_scales && !tensor.scale.shape.empty()) {
    read_packed_floats(tensor, hints);
  } else if (stored == Dtype::i32 && tensor.shape) {
    read_compressed_tensors_words(tensor, *tensor.shape);
  } else if (hints.method == "quark" && stored && !runtime::is_float(*stored)) {
    read_quark_integers(tensor, hints);
  }
}

QuantizedTensor matrix_at(QuantizedTensor tensor, int64_t index) {
  const std::vector<int64_t> shape = tensor.elements.shape;
  if (shape.size() < 3) return tensor;
  const uint64_t matrices = tensor.elements.count() / shape.back() / shape[shape.size() - 2];
  const auto narrow = [&](StoredTensor& part) {
    if (part.count() == 1) return;
    const uint64_t size = part.bytes.size() / matrices;
    part.bytes = part.bytes.substr(index * size, size);
    std::fill_n(part.shape.begin(), std::min(shape.size() - 2, part.shape.size()), 1);
  };
  narrow(tensor.elements);
  narrow(tensor.scale);
  if (tensor.zero_point) narrow(*tensor.zero_point);
  if (tensor.global_scale) narrow(*tensor.global_scale);
  return tensor;
}

QuantizedTensor unpack(QuantizedTensor tensor) {
  if (tensor.packing == Packing::compressed_tensors) {
    tensor.zero_point = compressed_tensors_zero_points(tensor);
  } else if (tensor.packing == Packing::quark_reordered) {
    undo_reordering(tensor.elements);
    if (tensor.zero_point && tensor.zero_point->bits == 4) undo_reordering(*tensor.zero_point);
  } else if (tensor.packing == Packing::transposed_bytes) {
    transpose_bytes(tensor.elements);
    transpose_bytes(tensor.scale);
  }
  tensor.packing = Packing::none;
  return tensor;
}

float read_f32(const StoredTensor& tensor, uint64_t index) {
  float value = 0;
  std::memcpy(&value, &tensor.bytes.at(index * sizeof(value)), sizeof(value));
  return value;
}

}  // namespace wavecast::checkpoint
