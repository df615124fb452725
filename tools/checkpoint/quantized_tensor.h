// A quantised tensor and its scales, read from the layout of whichever tool wrote them.
#pragma once

#include <set>

#include "tools/checkpoint/scale_names.h"

namespace wavecast::checkpoint {

// What a model's quantization_config says that the tensors themselves do not.
struct LayoutHints {
  std::string method;                   // the quant_method, if there is one
  std::set<int64_t> group_sizes;        // of groups, and of both sides of blocks
  std::set<std::string> element_types;  // Quark's names, such as "uint4"
  bool is_reordered = true;             // Quark's pack_method
};

// How elements lie in a tensor of bytes or words, where `dequantize` cannot take them as they are.
enum class Packing : uint8_t {
  none,
  // Offset to be unsigned, from the low bits up. Zero points are packed down the columns.
  compressed_tensors,
  quark,             // from the low bits up
  quark_reordered,   // elements 0, 2, 4, 6, 1, 3, 5, 7
  transposed_bytes,  // ModelOpt's stacked NVFP4 experts: each matrix of bytes, and of scales, is
                     // transposed
};

struct QuantizedTensor {
  std::string name;  // of the float tensor that this stands for
  StoredTensor elements;
  StoredTensor scale;
  std::optional<StoredTensor> zero_point;
  std::optional<StoredTensor> global_scale;
  std::optional<StoredTensor> shape;       // compressed-tensors' record of the unpacked shape
  std::vector<const StoredTensor*> parts;  // all the above, as they are in the checkpoint

  // The rest is set by read_layout.
  Packing packing = Packing::none;
  bool global_divides = false;
  bool is_transposed = false;  // the float tensor has the last two axes swapped
};

// Finds the tensors that go with `elements`, by name. Nothing if it has no scale.
std::optional<QuantizedTensor> find_quantized(const Checkpoint& checkpoint,
                                              const StoredTensor& elements);

// True for the types that quantised elements are stored in: integers, and floats of up to 8 bits.
bool may_be_quantized(const StoredTensor& tensor);

// Gives the elements and the scales the formats and shapes that they really have, where they are
// stored as bytes or words. Bytes whose format cannot be told stay u8.
void read_layout(QuantizedTensor& tensor, const LayoutHints& hints = {});

// One matrix of a stack. The scales' shape has to fit the elements'.
QuantizedTensor matrix_at(QuantizedTensor tensor, int64_t index);

// The tensor as `dequantize` takes it, with no Packing. This copies what it has to rearrange.
QuantizedTensor unpack(QuantizedTensor tensor);

// The value of a tensor of one f32.
float read_f32(const StoredTensor& tensor, uint64_t index = 0);

}  // namespace wavecast::checkpoint
